import type { Cancel, Clock } from '@tideline/timing';

/** A time in which many workloads wait to grow. Whatever only tells about a change waits until it is over. */
export interface Rush {
  /** Counts a scale-up for as long as it is under way. */
  include<T>(growth: Promise<T>): Promise<T>;
  /** Undefined when there is no rush. */
  end(): Promise<void> | undefined;
}

const RUSH_SIZE = 32;
// Growth that never lets up must not keep every status unwritten.
const LONGEST_RUSH_MS = 3000;

export function createRush(clock: Clock): Rush {
  let growing = 0;
  let current: { over: PromiseWithResolvers<undefined>; cancelTimer: Cancel } | undefined;

  function finish(): void {
    current?.cancelTimer();
    current?.over.resolve(undefined);
    current = undefined;
  }

  return {
    include(growth) {
      if (++growing >= RUSH_SIZE)
        current ??= { over: Promise.withResolvers(), cancelTimer: clock.after(LONGEST_RUSH_MS, finish) };
      return growth.finally(() => {
        if (--growing === 0) finish();
      });
    },
    end: () => current?.over.promise,
  };
}

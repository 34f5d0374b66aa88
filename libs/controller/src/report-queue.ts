import { createFairLimiter, type Cancel, type Clock } from '@tideline/timing';
import { REPORTS } from './limits/index.ts';

/** Gives statuses their turn: fairly between namespaces, and after a namespace's own wave of scale-ups. */
export interface ReportQueue {
  /** `prompt` is for a report that a scale-up itself waits for. */
  inTurn<Result>(namespace: string, send: () => Promise<Result>, prompt: boolean): Promise<Result>;
  /** Undefined unless the namespace has such a wave under way. */
  endOfWave(namespace: string): Promise<void> | undefined;
  /** Counts a scale-up for as long as it is under way. */
  duringScaleUp<Result>(namespace: string, write: Promise<Result>): Promise<Result>;
}

interface Wave {
  scaleUps: number;
  /** Set once the wave is large enough for reports to wait. */
  end?: { reached: PromiseWithResolvers<undefined>; cancelTimer: Cancel } | undefined;
}

const WAVE_SIZE = 32;
// Growth that never lets up must not keep a namespace's statuses unwritten.
const LONGEST_WAVE_MS = 3000;

function release(wave: Wave): void {
  wave.end?.cancelTimer();
  wave.end?.reached.resolve(undefined);
  wave.end = undefined;
}

export function createReportQueue(clock: Clock): ReportQueue {
  const limit = createFairLimiter(clock, REPORTS);
  const waves = new Map<string, Wave>();
  return {
    async inTurn(namespace, send, prompt) {
      const end = prompt ? undefined : waves.get(namespace)?.end;
      if (end) await end.reached.promise;
      return limit(namespace, send);
    },
    endOfWave: (namespace) => waves.get(namespace)?.end?.reached.promise,
    duringScaleUp(namespace, write) {
      const wave = waves.get(namespace) ?? { scaleUps: 0 };
      waves.set(namespace, wave);
      if (++wave.scaleUps >= WAVE_SIZE) {
        wave.end ??= {
          reached: Promise.withResolvers(),
          cancelTimer: clock.after(LONGEST_WAVE_MS, () => {
            release(wave);
          }),
        };
      }
      return write.finally(() => {
        if (--wave.scaleUps > 0) return;
        release(wave);
        waves.delete(namespace);
      });
    },
  };
}

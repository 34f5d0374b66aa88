import type { Plain } from '@tideline/contracts';
import type { PolicyView } from '@tideline/contracts/views';
import type { Cancel } from '@tideline/timing';

/** Hands this observer's decisions to the open streams. */
export interface DecisionFeed {
  readonly subscribers: number;
  publish(view: () => Plain<PolicyView>): void;
  subscribe(listener: (view: Plain<PolicyView>) => void): Cancel;
}

export function createDecisionFeed(): DecisionFeed {
  const listeners = new Set<(view: Plain<PolicyView>) => void>();
  return {
    get subscribers() {
      return listeners.size;
    },
    publish(view) {
      if (listeners.size === 0) return;
      const built = view();
      for (const listener of listeners) listener(built);
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

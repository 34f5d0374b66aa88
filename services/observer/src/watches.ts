import { hasStatus, KubeError } from '@tideline/kube';
import type { Kube, KubeObject, Resource, Store, StoreOptions } from '@tideline/kube';
import type { Problem } from '@tideline/scaling';
import { errorMessage } from '@tideline/telemetry';
import type { Cancel, Clock } from '@tideline/timing';

/** A store that says when it has stayed broken. `onHealth` also tells of that. */
export interface Watch<T> extends Store<T> {
  /** For the policies that hold back while it is not fresh. */
  readonly problem: Problem | undefined;
}

export type OpenWatch = <Raw extends KubeObject, Kept = Raw>(options: StoreOptions<Raw, Kept>) => Watch<Kept>;

interface Health {
  store: Pick<Store<unknown>, 'fresh' | 'error'>;
  resource: Resource;
  fresh: boolean;
  sinceMs: number;
  problem: Problem | undefined;
  listeners: Set<() => void>;
}

// A watch that is refused will not mend by itself. One that is silent may be part of an outage that is about to show.
const graceMsOf = ({ store: { error } }: Health): number =>
  error instanceof KubeError && error.status >= 400 ? 4000 : 15_000;
const REVIEW_MS = 1000;

function problemOf({ store: { error }, resource }: Health): Problem {
  const cause = error ? errorMessage(error) : 'the watch has stalled';
  return {
    reason: 'WatchFailed',
    message: `scaling is held back, because ${resource.plural} cannot be watched: ${cause}`,
  };
}

/**
 * A watch counts as broken only while another one works. An outage of the API server breaks them all, and would
 * otherwise be followed by a status write for every policy.
 */
export function monitorWatches(kube: Kube, clock: Clock): OpenWatch {
  const all = new Set<Health>();
  let cancelReview: Cancel | undefined;

  function review(): void {
    const nowMs = clock.monotonic();
    for (const health of all)
      if (health.fresh !== health.store.fresh) [health.fresh, health.sinceMs] = [health.store.fresh, nowMs];
    const workingSinceMs = Math.min(...[...all].filter(({ fresh }) => fresh).map(({ sinceMs }) => sinceMs));
    // A kind that is not installed has no objects to miss.
    const failing = [...all].filter(({ fresh, store }) => !fresh && !hasStatus(store.error, 404));
    for (const health of all) {
      const overdue = nowMs - Math.max(health.sinceMs, workingSinceMs) >= graceMsOf(health);
      const broken = failing.includes(health) && (overdue || health.problem !== undefined);
      if (broken === (health.problem !== undefined)) continue;
      health.problem = broken ? problemOf(health) : undefined;
      for (const listener of health.listeners) listener();
    }
    cancelReview?.();
    cancelReview = failing.some(({ problem }) => !problem) ? clock.after(REVIEW_MS, review) : undefined;
  }

  return (options) => {
    const store = kube.openStore(options);
    const { resource } = options;
    const health: Health = {
      store,
      resource,
      fresh: false,
      sinceMs: clock.monotonic(),
      problem: undefined,
      listeners: new Set(),
    };
    all.add(health);
    store.onHealth(review);
    review();
    function onHealth(listener: () => void): Cancel {
      const cancel = store.onHealth(listener);
      health.listeners.add(listener);
      return () => {
        cancel();
        health.listeners.delete(listener);
      };
    }
    function close(): void {
      store.close();
      all.delete(health);
      review();
    }
    const added = { problem: { get: () => health.problem }, onHealth: { value: onHealth }, close: { value: close } };
    return Object.create(store, added) as typeof store & Pick<Health, 'problem'>;
  };
}

/** What a policy's watches need to know of the watch that the policy itself came from. */
export type WatchHealth = Pick<Watch<unknown>, 'fresh' | 'problem'>;

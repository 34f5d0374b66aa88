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

interface WatchOptions<Raw extends KubeObject, Kept> extends StoreOptions<Raw, Kept> {
  /**
   * For a watch that its policies cannot be decided without. Until its first list is in, `error` shows only a refusal
   * or a failure that has lasted. Otherwise a slow API server would be sent a status and an Event for every policy.
   */
  essential?: boolean;
}

export type OpenWatch = <Raw extends KubeObject, Kept = Raw>(options: WatchOptions<Raw, Kept>) => Watch<Kept>;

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
// A large list starts anew after each failure.
const FIRST_LIST_PATIENCE_MS = 120_000;

const isRefusal = (error: Error | undefined): boolean =>
  error instanceof KubeError && error.status >= 400 && error.status < 500 && ![410, 429].includes(error.status);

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
    let patient = options.essential === true;
    const cancelPatience = patient ? clock.after(FIRST_LIST_PATIENCE_MS, losePatience) : undefined;
    function losePatience(): void {
      patient = false;
      if (!store.synced) for (const listener of health.listeners) listener();
    }
    const error = (): Error | undefined =>
      patient && !store.synced && !isRefusal(store.error) ? undefined : store.error;
    function close(): void {
      cancelPatience?.();
      store.close();
      all.delete(health);
      review();
    }
    const added = {
      problem: { get: () => health.problem },
      error: { get: error },
      onHealth: { value: onHealth },
      close: { value: close },
    };
    return Object.create(store, added) as typeof store & Pick<Health, 'problem'>;
  };
}

/** What a policy's watches need to know of the watch that the policy itself came from. */
export type WatchHealth = Pick<Watch<unknown>, 'fresh' | 'problem'>;

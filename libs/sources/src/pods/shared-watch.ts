import { hasStatus, type Kube, type KubeObject, type Store, type StoreOptions } from '@tideline/kube';
import type { Cancel } from '@tideline/timing';
import type { SourceContext } from '../factory.ts';
import { messageOf, SourceError } from '../source-error.ts';

/** Objects of the requester's namespace, from a watch that all sources with the same selector share. */
export interface SharedWatch<T> {
  /** Waits for the first list. It throws while the watch is stale, so that an old list is never a reading. */
  current(signal: AbortSignal): Promise<T[]>;
  /** Calls back when the summary of the objects changes, and when the watch breaks or recovers. */
  onChange(summarize: (objects: T[]) => unknown, listener: () => void): Cancel;
  close: () => void;
}

export function kubeOf({ kube }: SourceContext): Kube {
  if (!kube) throw new SourceError('InvalidSettings', 'this source needs a connection to a cluster');
  return kube;
}

function settled(store: Store<unknown>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const check = (): void => {
      if (!store.fresh && !store.error && !signal.aborted) return;
      cancel();
      signal.removeEventListener('abort', check);
      resolve();
    };
    const cancel = store.onHealth(check);
    signal.addEventListener('abort', check);
    check();
  });
}

// A rollout changes many objects at once; they are summarized together.
const GATHER_MS = 50;

/** `project` must be the same for all watches of one resource. */
export function openSharedWatch<Raw extends KubeObject, T>(
  context: SourceContext,
  options: Omit<StoreOptions<Raw, T>, 'namespace' | 'fieldSelector'>,
): SharedWatch<T> {
  const kube = kubeOf(context);
  const { namespace } = context.requester;
  const { resource, labelSelector } = options;
  const lease = context.pool.acquire(['watch', resource.plural, namespace, labelSelector], () =>
    kube.openStore({ ...options, namespace }),
  );
  const store = lease.value;

  return {
    async current(signal) {
      if (!store.fresh) await settled(store, signal);
      if (store.fresh) return [...store.values()];
      const cause = store.error ? messageOf(store.error) : 'the watch has not caught up';
      const reason = hasStatus(store.error, 400) ? 'InvalidSettings' : 'SourceUnreachable';
      throw new SourceError(reason, `cannot watch ${resource.plural}: ${cause}`);
    },
    onChange(summarize, listener) {
      const summary = (): unknown => store.fresh && summarize([...store.values()]);
      let last = summary();
      let gathering: Cancel | undefined;
      const changed = (): void => {
        gathering ??= context.clock.after(GATHER_MS, () => {
          gathering = undefined;
          const previous = last;
          last = summary();
          if (last !== previous) listener();
        });
      };
      const cancels = [store.subscribe(changed), store.onHealth(changed), () => gathering?.()];
      return () => {
        for (const cancel of cancels) cancel();
      };
    },
    close() {
      lease.release();
    },
  };
}

import type { Autoscaler } from '@tideline/api/autoscaler';
import { API_VERSION } from '@tideline/api/schema';
import { WORKER_LABEL } from '@tideline/api/worker';
import { WORKERS } from '@tideline/api/registry';
import { objectKey, PODS, type KubeObject, type Store } from '@tideline/kube';
import type { Cancel } from '@tideline/timing';
import type { ObserverContext } from '../context.ts';
import { createKeyedListeners } from '../keyed-listeners.ts';

/** The pods of one Worker that are taking long to drain. */
export interface LeavingPods {
  ordinals: number[];
  /** The share of the pods with work that is leaving. Where a source names no busy pods, every pod counts as one. */
  shareOf: (busyPods: readonly string[] | undefined) => number;
  stale: boolean;
}

/** One watch of all Workers' pods, which starts when an Autoscaler first names a Worker. */
export interface WorkerPods {
  /** Does nothing for a policy with another kind of target. */
  follow(policy: Autoscaler, onChange: () => void): Cancel | undefined;
  leaving(policy: Autoscaler): LeavingPods | undefined;
  close(): void;
}

interface WorkerPod {
  /** The Worker's key. */
  worker: string;
  name: string;
  /** Only for a pod that is being deleted. A new pod of the same name has another. */
  deletedUid: string | undefined;
}

// Most pods are gone sooner, and a rollout should not add a replica for each of them.
const LONG_DRAIN_MS = 5000;

function project({ metadata: { namespace, name, labels, uid, deletionTimestamp } }: KubeObject): WorkerPod {
  const worker = objectKey({ namespace, name: labels?.[WORKER_LABEL] ?? '' });
  return { worker, name, deletedUid: deletionTimestamp === undefined ? undefined : uid };
}

function workerOf({ metadata: { namespace }, spec: { targetRef } }: Autoscaler): string | undefined {
  const isWorker = targetRef?.kind === WORKERS.kind && targetRef.apiVersion === API_VERSION;
  return isWorker ? objectKey({ namespace, name: targetRef.name }) : undefined;
}

function summarize(pods: WorkerPod[], leaving: Set<string>, stale: boolean): LeavingPods {
  return {
    ordinals: [...leaving].flatMap((name) => /-(\d{1,9})$/.exec(name)?.[1] ?? []).map(Number),
    shareOf(busyPods = pods.map(({ name }) => name)) {
      return busyPods.filter((name) => leaving.has(name)).length / Math.max(1, busyPods.length);
    },
    stale,
  };
}

export function watchWorkerPods({ openWatch, clock, namespace }: ObserverContext): WorkerPods {
  const listeners = createKeyedListeners();
  const drains = new Map<string, { long: boolean; cancelTimer: Cancel }>();
  let watch: { store: Store<WorkerPod>; podsOf: (worker: string) => WorkerPod[] } | undefined;

  function onPodChange(current: WorkerPod | undefined, previous: WorkerPod | undefined): void {
    if (current?.deletedUid === previous?.deletedUid) return;
    if (previous?.deletedUid !== undefined) {
      const ended = drains.get(previous.deletedUid);
      ended?.cancelTimer();
      drains.delete(previous.deletedUid);
      if (ended?.long) listeners.notify(previous.worker);
    }
    if (current?.deletedUid === undefined) return;
    const cancelTimer = clock.after(LONG_DRAIN_MS, () => {
      drain.long = true;
      listeners.notify(current.worker);
    });
    const drain = { long: false, cancelTimer };
    drains.set(current.deletedUid, drain);
  }

  function open(): NonNullable<typeof watch> {
    const store = openWatch<KubeObject, WorkerPod>({ resource: PODS, namespace, labelSelector: WORKER_LABEL, project });
    store.subscribe((_key, current, previous) => {
      onPodChange(current, previous);
    });
    store.onHealth(() => {
      if (drains.size > 0) listeners.notifyAll();
    });
    return { store, podsOf: store.index(({ worker }) => [worker]) };
  }

  return {
    follow(policy, onChange) {
      const worker = workerOf(policy);
      if (worker === undefined) return undefined;
      watch ??= open();
      return listeners.add(worker, onChange);
    },
    leaving(policy) {
      const worker = drains.size > 0 ? workerOf(policy) : undefined;
      if (worker === undefined || !watch) return undefined;
      const pods = watch.podsOf(worker);
      const leaving = pods.filter(({ deletedUid = '' }) => drains.get(deletedUid)?.long).map(({ name }) => name);
      return leaving.length > 0 ? summarize(pods, new Set(leaving), !watch.store.fresh) : undefined;
    },
    close() {
      for (const { cancelTimer } of drains.values()) cancelTimer();
      watch?.store.close();
    },
  };
}

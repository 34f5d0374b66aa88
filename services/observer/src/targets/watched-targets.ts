import { isDeepStrictEqual } from 'node:util';
import { SLEEP_ANNOTATION } from '@tideline/api/sleep-schedule';
import { isOlder, objectKey, selectorText, type KubeObject, type ObjectMeta, type ObjectName } from '@tideline/kube';
import type { Resource } from '@tideline/kube';
import { errorMessage } from '@tideline/telemetry';
import type { Cancel } from '@tideline/timing';
import { controllerOf, resourcesOf, type Owner } from '@tideline/workloads/pods';
import { checkAbsence, readByName, type Absence } from '../absence.ts';
import type { ObserverContext } from '../context.ts';
import { createKeyedListeners } from '../keyed-listeners.ts';
import type { FollowedTarget, TargetLookup, TargetState } from './target.ts';

type LabelSelector = Parameters<typeof selectorText>[0];

interface ManagedFields {
  manager?: string;
  time?: string;
  fieldsV1?: { 'f:spec'?: { 'f:replicas'?: object } };
}

interface Workload extends KubeObject {
  metadata: ObjectMeta & { managedFields?: ManagedFields[] };
  spec?: { replicas?: number; selector?: LabelSelector; ordinals?: { start?: number }; template?: { spec?: object } };
  status?: {
    replicas?: number;
    readyReplicas?: number;
    selector?: string;
    conditions?: { type: string; status: string; message?: string }[];
  };
}

type Seen = Omit<TargetState, 'stale'>;

/** One watch for all the targets of a kind. */
export interface WatchedTargets {
  follow(name: ObjectName, onChange: () => void): FollowedTarget;
  close(): void;
}

// A watch that has not shown our write by then never will: history was turned back, as by a restore of etcd.
const ECHO_MS = 10_000;

// A write that changes the count takes the field from its other managers; one that only repeats it shares the field.
function managerOf({ managedFields = [] }: Workload['metadata']): string | undefined {
  const owners = managedFields.filter(({ fieldsV1 }) => fieldsV1?.['f:spec']?.['f:replicas']);
  return owners.sort((a, b) => (a.time ?? '').localeCompare(b.time ?? '')).at(-1)?.manager;
}

// Many operators own a Deployment or a StatefulSet and leave its count alone. These owners never do.
function driverOf({ kind }: Resource, metadata: ObjectMeta): Owner | undefined {
  const owner = controllerOf(metadata);
  return kind === 'ReplicaSet' || owner?.kind === 'Worker' ? owner : undefined;
}

// Every workload of the kind is kept, whether or not a policy names it, so each is cut down to a few fields.
function project(resource: Resource, { metadata, spec = {}, status = {} }: Workload): Seen {
  const { replicas: pods = 0, readyReplicas: ready = 0, conditions } = status;
  return {
    replicas: spec.replicas ?? 1,
    ready,
    starting: Math.max(0, pods - ready),
    firstOrdinal: spec.ordinals?.start,
    podsRefused: conditions?.find((one) => one.type === 'ReplicaFailure' && one.status === 'True')?.message,
    requests: resourcesOf(spec.template),
    manager: managerOf(metadata),
    drivenBy: driverOf(resource, metadata),
    podSelector: spec.selector ? selectorText(spec.selector) : status.selector,
    sleepMark: metadata.annotations?.[SLEEP_ANNOTATION],
    resourceVersion: metadata.resourceVersion,
    deleting: metadata.deletionTimestamp !== undefined,
  };
}

const DECISIVE = ['replicas', 'ready', 'podSelector', 'deleting', 'podsRefused', 'sleepMark'] as const;

function matters(a: Seen | undefined, b: Seen | undefined): boolean {
  if (!a || !b) return true;
  // Pods that begin to start change no decision, and would cost an evaluation after each scale-up.
  if (!a.starting && b.starting) return true;
  return (
    DECISIVE.some((field) => a[field] !== b[field]) ||
    !isDeepStrictEqual([a.drivenBy, a.requests], [b.drivenBy, b.requests])
  );
}

export function watchTargets(
  { kube, openWatch, clock, namespace }: ObserverContext,
  resource: Resource,
): WatchedTargets {
  const store = openWatch<Workload, Seen>({ resource, namespace, project: (workload) => project(resource, workload) });
  const listeners = createKeyedListeners();
  store.subscribe((key, current, previous) => {
    if (matters(current, previous)) listeners.notify(key);
  });
  store.onHealth(() => {
    listeners.notifyAll();
  });

  function missing(name: ObjectName, absence: Absence | undefined): TargetLookup {
    if (store.fresh && absence?.isConfirmed() === false) return undefined;
    if (store.fresh)
      return {
        problem: { reason: 'TargetNotFound', message: `there is no ${resource.kind} "${name.name}" in this namespace` },
      };
    if (!store.error || store.synced) return undefined;
    return {
      problem: { reason: 'TargetUnreadable', message: `cannot list ${resource.plural}: ${errorMessage(store.error)}` },
    };
  }

  return {
    follow(name, onChange) {
      let written: (Pick<Seen, 'replicas' | 'resourceVersion'> & { cancelTimer: Cancel }) | undefined;
      let absence = store.get(name) ? undefined : checkAbsence(clock, () => readByName(kube, resource, name), onChange);
      const stopListening = listeners.add(objectKey(name), onChange);
      function forgetWrite(): void {
        written?.cancelTimer();
        written = undefined;
      }
      function current(): Seen | undefined {
        const seen = store.get(name);
        if (!written) return seen;
        const { replicas, resourceVersion } = written;
        if (seen && isOlder(seen.resourceVersion, resourceVersion)) return { ...seen, replicas, resourceVersion };
        forgetWrite();
        return seen;
      }
      return {
        lookup() {
          const seen = current();
          if (!seen) return missing(name, absence);
          absence?.settle();
          absence = undefined;
          return { state: { ...seen, stale: !store.fresh } };
        },
        problem: () => store.problem,
        wrote(replicas, resourceVersion) {
          forgetWrite();
          const cancelTimer = clock.after(ECHO_MS, () => {
            const awaited = current() !== store.get(name);
            forgetWrite();
            if (awaited) onChange();
          });
          written = { replicas, resourceVersion, cancelTimer };
        },
        // The watch brings the rest.
        refresh: forgetWrite,
        close() {
          forgetWrite();
          absence?.settle();
          stopListening();
        },
      };
    },
    close: () => {
      store.close();
    },
  };
}

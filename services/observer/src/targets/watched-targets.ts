import { isDeepStrictEqual } from 'node:util';
import { SLEEP_ANNOTATION } from '@tideline/api/sleep-schedule';
import { isOlder, objectKey, selectorText, type KubeObject, type ObjectMeta, type ObjectName } from '@tideline/kube';
import type { Resource } from '@tideline/kube';
import type { Problem } from '@tideline/scaling';
import { errorMessage } from '@tideline/telemetry';
import type { Cancel } from '@tideline/timing';
import { controllerOf, resourcesOf, type Owner } from '@tideline/workloads/pods';
import { checkAbsence, readByName, type Absence } from '../absence.ts';
import type { ObserverContext } from '../context.ts';
import { createKeyedListeners, type KeyedListeners } from '../keyed-listeners.ts';
import type { Watch } from '../watches.ts';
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

interface Shared {
  context: ObserverContext;
  resource: Resource;
  store: Watch<Seen>;
  listeners: KeyedListeners;
}

class WatchedTarget implements FollowedTarget {
  readonly #shared: Shared;
  readonly #name: ObjectName;
  readonly #onChange: () => void;
  readonly #stopListening: Cancel;
  #written: (Pick<Seen, 'replicas' | 'resourceVersion'> & { cancelTimer: Cancel }) | undefined;
  #absence: Absence | undefined;

  constructor(shared: Shared, name: ObjectName, onChange: () => void) {
    const { context, resource, store, listeners } = shared;
    this.#shared = shared;
    this.#name = name;
    this.#onChange = onChange;
    if (!store.get(name))
      this.#absence = checkAbsence(context.clock, () => readByName(context.kube, resource, name), onChange);
    this.#stopListening = listeners.add(objectKey(name), onChange);
  }

  lookup(): TargetLookup {
    const seen = this.#current();
    if (!seen) return this.#missing();
    this.#absence?.settle();
    this.#absence = undefined;
    return { state: { ...seen, stale: !this.#shared.store.fresh } };
  }

  problem(): Problem | undefined {
    return this.#shared.store.problem;
  }

  wrote(replicas: number, resourceVersion: string): void {
    this.#forgetWrite();
    const cancelTimer = this.#shared.context.clock.after(ECHO_MS, () => {
      const awaited = this.#current() !== this.#shared.store.get(this.#name);
      this.#forgetWrite();
      if (awaited) this.#onChange();
    });
    this.#written = { replicas, resourceVersion, cancelTimer };
  }

  // The watch brings the rest.
  refresh(): void {
    this.#forgetWrite();
  }

  close(): void {
    this.#forgetWrite();
    this.#absence?.settle();
    this.#stopListening();
  }

  #forgetWrite(): void {
    this.#written?.cancelTimer();
    this.#written = undefined;
  }

  #current(): Seen | undefined {
    const seen = this.#shared.store.get(this.#name);
    if (!this.#written) return seen;
    const { replicas, resourceVersion } = this.#written;
    if (seen && isOlder(seen.resourceVersion, resourceVersion)) return { ...seen, replicas, resourceVersion };
    this.#forgetWrite();
    return seen;
  }

  #missing(): TargetLookup {
    const { store, resource } = this.#shared;
    if (store.fresh && this.#absence?.isConfirmed() === false) return undefined;
    if (store.fresh) {
      const message = `there is no ${resource.kind} "${this.#name.name}" in this namespace`;
      return { problem: { reason: 'TargetNotFound', message } };
    }
    if (!store.error || store.synced) return undefined;
    return {
      problem: { reason: 'TargetUnreadable', message: `cannot list ${resource.plural}: ${errorMessage(store.error)}` },
    };
  }
}

export function watchTargets(context: ObserverContext, resource: Resource): WatchedTargets {
  const { openWatch, namespace } = context;
  const store = openWatch<Workload, Seen>({
    resource,
    namespace,
    essential: true,
    project: (workload) => project(resource, workload),
  });
  const listeners = createKeyedListeners();
  store.subscribe((key, current, previous) => {
    if (matters(current, previous)) listeners.notify(key);
  });
  store.onHealth(() => {
    listeners.notifyAll();
  });
  const shared = { context, resource, store, listeners };
  return {
    follow: (name, onChange) => new WatchedTarget(shared, name, onChange),
    close: () => {
      store.close();
    },
  };
}

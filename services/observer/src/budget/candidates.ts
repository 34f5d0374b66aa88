import { isDeepStrictEqual } from 'node:util';
import { API_VERSION, type PolicyObject, type PolicyStatus } from '@tideline/api/schema';
import type { ControlledKind } from '@tideline/controller';
import type { Marks } from '@tideline/keda';
import type { Labels } from '@tideline/workloads/selectors';

/** What a budget needs to know of a policy that it could select. The object is not kept, as most are others'. */
export interface Candidate {
  readonly namespace: string;
  readonly uid: string;
  readonly willReport: boolean;
  /** With those of the Worker that it scales. Absent for one that holds nothing of its own. */
  readonly labels: Labels | undefined;
}

interface Facts extends Omit<Candidate, 'labels'> {
  /** The Worker that it is, or that it scales. */
  worker: string | undefined;
  isWorker: boolean;
  holdsNothing: boolean;
  ownLabels: Labels | undefined;
}

interface Entry extends Facts {
  labels: Labels | undefined;
}

/** Every observer's policies, not only this one's, since each observer works out the whole of a budget. */
export interface Candidates {
  get(namespace: string, uid: string): Candidate | undefined;
  /** In one namespace, or in all. */
  within(namespace: string | undefined): Iterable<Candidate>;
  /** Whether each first list has been answered. */
  readonly known: boolean;
  close(): void;
}

interface Spec {
  targetRef?: { apiVersion?: string; kind: string; name: string };
  dryRun?: boolean;
  autoscale?: object;
}

interface Namespace {
  byUid: Map<string, Entry>;
  /** Each Worker's name leads to it and to the policies that scale it. */
  byWorker: Map<string, Set<Entry>>;
}

const MEMBER_KINDS = new Set(['Autoscaler', 'JobScaler', 'Worker', 'ScaledObject', 'ScaledJob']);

// The spec of one of KEDA's objects is only a placeholder here. Its own observer knows whether it is shadowed.
const isDryRun = ({ apiVersion, spec }: PolicyObject): boolean =>
  apiVersion === API_VERSION && (spec as Spec).dryRun === true;

function workerOf(policy: PolicyObject): string | undefined {
  const { kind, metadata, spec } = policy;
  if (kind === 'Worker') return metadata.name;
  const { targetRef } = spec as Spec;
  return !isDryRun(policy) && targetRef?.kind === 'Worker' && targetRef.apiVersion === API_VERSION
    ? targetRef.name
    : undefined;
}

/** One that cannot be decided, or that is still KEDA's, will not report. */
function willReport({ status, marks }: PolicyObject & { marks?: Marks }): boolean {
  if (marks?.kedaFinalizer && marks.pausedFor !== 'tideline') return false;
  const { conditions, signals = [] } = (status ?? {}) as PolicyStatus & { signals?: { reason?: string }[] };
  const ready = conditions?.find(({ type }) => type === 'Ready');
  return ready?.status !== 'False' || signals.some(({ reason }) => reason === ready.reason);
}

function factsOf(policy: PolicyObject): Facts {
  const { namespace = '', uid, labels, deletionTimestamp } = policy.metadata;
  const isWorker = policy.kind === 'Worker';
  const scalesItself = isWorker && (policy.spec as Spec).autoscale !== undefined;
  return {
    namespace,
    uid,
    willReport: willReport(policy),
    worker: workerOf(policy),
    isWorker,
    holdsNothing: isDryRun(policy) || deletionTimestamp !== undefined || scalesItself,
    ownLabels: labels,
  };
}

function labelsOf({ holdsNothing, isWorker, ownLabels }: Entry, related: readonly Entry[]): Labels | undefined {
  // A Worker that is scaled is a member through the policy that scales it.
  if (holdsNothing || (isWorker && related.length > 1)) return undefined;
  return { ...related.find((one) => one.isWorker)?.ownLabels, ...ownLabels };
}

/** Gives those whose labels have changed. */
function relabel(related: readonly Entry[]): Entry[] {
  return related.filter((entry) => {
    const labels = labelsOf(entry, related);
    if (isDeepStrictEqual(labels, entry.labels)) return false;
    entry.labels = labels;
    return true;
  });
}

/** `onChange` tells of a policy that came, went or has other labels, and without one, of a change in `known`. */
export function watchCandidates(all: readonly ControlledKind[], onChange: (policy?: Candidate) => void): Candidates {
  const stores = all.filter(({ kind, silent }) => MEMBER_KINDS.has(kind) && !silent).map(({ policies }) => policies);
  const namespaces = new Map<string, Namespace>();
  const isKnown = (): boolean => stores.every(({ synced, error }) => synced || error);

  /** Gives the policies whose labels have changed by it. */
  function place(entry: Entry, present: boolean): Entry[] {
    const { namespace: name, uid, worker } = entry;
    const namespace = namespaces.get(name) ?? {
      byUid: new Map<string, Entry>(),
      byWorker: new Map<string, Set<Entry>>(),
    };
    const related = (worker === undefined ? undefined : namespace.byWorker.get(worker)) ?? new Set<Entry>();
    if (present) related.add(entry);
    else related.delete(entry);
    if (present) namespace.byUid.set(uid, entry);
    else namespace.byUid.delete(uid);
    if (worker !== undefined && related.size > 0) namespace.byWorker.set(worker, related);
    else if (worker !== undefined) namespace.byWorker.delete(worker);
    if (namespace.byUid.size > 0) namespaces.set(name, namespace);
    else namespaces.delete(name);
    return relabel([...related]);
  }

  function put(policy: PolicyObject | undefined, previous: PolicyObject | undefined): Entry[] {
    const old = previous && namespaces.get(previous.metadata.namespace ?? '')?.byUid.get(previous.metadata.uid);
    const facts = policy && factsOf(policy);
    if (old && old.uid === facts?.uid && old.worker === facts.worker) return place(Object.assign(old, facts), true);
    const gone = old ? [old, ...place(old, false)] : [];
    return facts ? [...gone, ...place({ ...facts, labels: undefined }, true)] : gone;
  }

  const cancels = stores.flatMap((store) => {
    for (const policy of store.values()) put(policy, undefined);
    return [
      store.subscribe((_key, policy, previous) => {
        for (const changed of put(policy, previous)) onChange(changed);
      }),
      store.onHealth(onChange),
    ];
  });

  return {
    get: (namespace, uid) => namespaces.get(namespace)?.byUid.get(uid),
    within: (namespace) =>
      namespace === undefined
        ? namespaces.values().flatMap(({ byUid }) => byUid.values())
        : (namespaces.get(namespace)?.byUid.values() ?? []),
    get known() {
      return isKnown();
    },
    close() {
      for (const cancel of cancels) cancel();
    },
  };
}

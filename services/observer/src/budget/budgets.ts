import type { Plain } from '@tideline/contracts';
import type { Outcome } from '@tideline/contracts/actuator';
import type { LedgerChange } from '@tideline/contracts/budget';
import type { Budget } from '@tideline/api/budget';
import { BUDGETS, CLUSTER_BUDGETS } from '@tideline/api/registry';
import type { PolicyObject } from '@tideline/api/schema';
import { DECISION_LIFE_MS, type ControlledKind, type ControllerOptions } from '@tideline/controller';
import { hasStatus, NAMESPACES, type KubeObject, type Resource } from '@tideline/kube';
import { ACTUATOR_UNAVAILABLE, STALE, type Problem } from '@tideline/scaling';
import { errorMessage } from '@tideline/telemetry';
import type { Cancel, Clock } from '@tideline/timing';
import type { Labels } from '@tideline/workloads/selectors';
import { createKeyedListeners } from '../keyed-listeners.ts';
import { policySelection } from '../shard.ts';
import type { OpenWatch, Watch } from '../watches.ts';
import { watchCandidates, type Candidate, type Candidates } from './candidates.ts';
import { watchPods, type PodWatches } from './pods.ts';
import { trackBudget, type TrackedBudget, type Tracker } from './tracker.ts';

type Engine = Pick<ControllerOptions, 'actuator' | 'membership'> & { kinds: readonly ControlledKind[] };

/** All the budgets there are, whichever observer reports on them. While there is none, only they are watched. */
export interface Budgets {
  stores: ReadonlyMap<Resource, Watch<Budget>>;
  pods: PodWatches;
  /** Call it before any policy is evaluated. */
  connect(engine: Engine): void;
  /** Those that select the policy or have it on record, its namespace's first. Undefined while that is not known. */
  over(policy: PolicyObject): readonly TrackedBudget[] | undefined;
  /** Undefined while its members are not known. */
  find(budget: Budget): TrackedBudget | undefined;
  exists(policy: { namespace: string; uid: string }): boolean;
  /** Tells of whatever may concern the policy or budget of this uid. */
  onChange(uid: string, listener: () => void): Cancel;
  /** Changes a policy's entries, apart from any decision. It never rejects. */
  record(policy: PolicyObject, changes: Plain<LedgerChange>[]): Promise<Plain<Outcome>['failure']>;
  problem(budget: Budget): Problem | undefined;
  close(): void;
}

const NONE: readonly TrackedBudget[] = [];
const CLUSTER = '';

/** A cluster without the CRD, or without the right to it, has no budgets that this installation could keep. */
function isKnown({ synced, error, problem }: Watch<unknown>): boolean {
  return synced || hasStatus(error, 404) || hasStatus(error, 403) || problem !== undefined;
}

const selectsNamespaces = ({ spec }: Budget): boolean =>
  spec.members.some(({ namespaceSelector }) => namespaceSelector);

export function watchBudgets(context: { openWatch: OpenWatch; clock: Clock; namespace: string | undefined }): Budgets {
  const served = context.namespace === undefined ? [BUDGETS, CLUSTER_BUDGETS] : [BUDGETS];
  const stores = new Map<Resource, Watch<Budget>>(
    served.map((kind) => [kind, context.openWatch(policySelection<Budget>(kind, context.namespace))]),
  );
  const pods = watchPods(context);
  const listeners = createKeyedListeners();
  // By namespace, and there by name.
  const trackers = new Map<string, Tracker[]>();
  let engine: Engine | undefined;
  let candidates: Candidates | undefined;
  let namespaces: Watch<Labels> | undefined;
  let known = false;

  const around = (namespace = CLUSTER): Tracker[] => [
    ...(namespace === CLUSTER ? [] : (trackers.get(namespace) ?? [])),
    ...(trackers.get(CLUSTER) ?? []),
  ];

  function reselect(concerned: readonly Tracker[]): void {
    for (const tracker of concerned) tracker.reselect();
  }

  function onPolicyChange(policy?: Candidate): void {
    if (!policy) reselect([...trackers.values()].flat());
    else for (const tracker of around(policy.namespace)) tracker.sawPolicy(policy);
  }

  function watchNamespaces(): Watch<Labels> {
    const store = context.openWatch<KubeObject, Labels>({
      resource: NAMESPACES,
      project: ({ metadata }) => metadata.labels ?? {},
    });
    const onChange = (): void => {
      reselect(around().filter(({ object }) => selectsNamespaces(object)));
    };
    store.subscribe((name) => {
      // A first list, or a new namespace, changes nothing for policies that have yet to be decided.
      if (candidates && [...candidates.within(name)].length > 0) onChange();
    });
    store.onHealth(onChange);
    return store;
  }

  function track(budget: Budget): Tracker {
    candidates ??= watchCandidates(engine?.kinds ?? [], onPolicyChange);
    const labelsOfNamespace = (name: string): Labels => ({
      'kubernetes.io/metadata.name': name,
      ...namespaces?.get({ name }),
    });
    const notify = (uid: string): void => {
      listeners.notify(uid);
    };
    return trackBudget({ clock: context.clock, candidates, labelsOfNamespace, notify }, budget);
  }

  function place(current: Budget | undefined, { metadata: { namespace = CLUSTER, name } }: Budget): void {
    const peers = trackers.get(namespace) ?? [];
    const old = peers.find(({ object }) => object.metadata.name === name);
    if (current && selectsNamespaces(current)) namespaces ??= watchNamespaces();
    if (current && old?.object.metadata.uid === current.metadata.uid) {
      old.update(current);
      return;
    }
    old?.close();
    const next = [...peers.filter((tracker) => tracker !== old), ...(current ? [track(current)] : [])];
    if (next.length > 0)
      trackers.set(
        namespace,
        next.sort((a, b) => (a.object.metadata.name < b.object.metadata.name ? -1 : 1)),
      );
    else trackers.delete(namespace);
  }

  function checkKnown(): void {
    known ||= [...stores.values()].every(isKnown);
    listeners.notifyAll();
  }

  const isReady = ({ object }: Tracker): boolean =>
    candidates?.known === true && (!namespaces || !selectsNamespaces(object) || isKnown(namespaces));

  return {
    stores,
    pods,
    connect(given) {
      engine = given;
      for (const store of stores.values()) {
        for (const budget of store.values()) place(budget, budget);
        store.subscribe((_key, current, previous) => {
          const either = current ?? previous;
          if (either) place(current, either);
        });
        store.onHealth(checkKnown);
      }
      checkKnown();
    },
    over(policy) {
      if (!known) return undefined;
      if (trackers.size === 0) return NONE;
      const { namespace = '', uid } = policy.metadata;
      const near = around(namespace);
      if (!near.every(isReady)) return undefined;
      return candidates?.get(namespace, uid) ? near.filter((one) => one.records(uid) || one.selects(policy)) : NONE;
    },
    find: ({ metadata: { namespace = CLUSTER, uid } }) =>
      trackers.get(namespace)?.find((tracker) => tracker.object.metadata.uid === uid && isReady(tracker)),
    exists: ({ namespace, uid }) => candidates?.get(namespace, uid) !== undefined,
    onChange: (uid, listener) => listeners.add(uid, listener),
    async record({ kind, metadata: { namespace = '', name, uid, generation = 0 } }, changes) {
      const fence = engine?.membership.fence(DECISION_LIFE_MS);
      if (!engine || !fence) return { code: STALE, message: 'this observer cannot renew its Lease' };
      const action = { case: 'budget', value: { changes, growth: { case: undefined } } } as const;
      return engine.actuator
        .apply({ policy: { kind, namespace, name, uid, generation }, fence, traceparent: '', action })
        .then(
          ({ failure }) => failure,
          (error: unknown) => ({
            code: ACTUATOR_UNAVAILABLE,
            message: `the actuator did not answer: ${errorMessage(error)}`,
          }),
        );
    },
    problem: (budget) =>
      stores.get(budget.metadata.namespace ? BUDGETS : CLUSTER_BUDGETS)?.problem ??
      (selectsNamespaces(budget) ? namespaces?.problem : undefined),
    close() {
      for (const tracker of [...trackers.values()].flat()) tracker.close();
      for (const open of [...stores.values(), pods, candidates, namespaces]) open?.close();
    },
  };
}

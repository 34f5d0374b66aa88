// Whether a pod may be moved to another node: now, later or never.
import type { Plain } from '@tideline/contracts';
import type { PlacedPods } from '@tideline/contracts/nodes';
import type { Autoscaler } from '@tideline/api/autoscaler';
import type { NodeScalerSpec } from '@tideline/api/node-scaler';
import { workloadKey, type PolicyMetadata } from '@tideline/api/schema';
import { hasSource } from '@tideline/api/signal';
import { sourceTraits } from '@tideline/api/sources';
import { untolerated } from '@tideline/scaling/nodes';
import { ownerIn, type Owners } from './exclusion.ts';
import { DRAINING_TAINT, unitKey } from './marks.ts';
import type { OwnerRecord } from './owner-record.ts';
import type { PodRecord } from './pod-record.ts';
import type { ClusterRecords } from './records.ts';
import { indexSelectors, type LabelSelector, type PodSelector } from './selector.ts';
import type { Mounts } from './volumes.ts';

export interface RawBudget {
  metadata: PolicyMetadata;
  spec: { selector?: LabelSelector; minAvailable?: number | string; maxUnavailable?: number | string };
  status?: { disruptionsAllowed?: number; observedGeneration?: number };
}

export interface BudgetRecord extends PodSelector {
  /** It would allow no disruption however many replicas there were. */
  forbids: boolean;
  allows: boolean;
}

/** An Autoscaler whose target's pods hold tasks. */
export interface TaskPolicyRecord {
  target: string;
  /** The annotation of a busy pod. */
  annotation: string | undefined;
  /** Any of its pods may be busy, as only its own observer could say which are. */
  atWork: boolean;
}

export function projectBudget({ metadata, spec, status }: RawBudget): BudgetRecord | undefined {
  const { namespace = '', name, generation } = metadata;
  const forbids = Number.parseInt(String(spec.maxUnavailable)) === 0 || spec.minAvailable === '100%';
  const allows = status?.observedGeneration === generation && (status?.disruptionsAllowed ?? 0) > 0;
  return (
    spec.selector && { id: `${namespace}/${name}`, selector: spec.selector, namespaces: [namespace], forbids, allows }
  );
}

export function projectTaskPolicy({ metadata, spec, status }: Autoscaler): TaskPolicyRecord | undefined {
  const { targetRef, busyPods, scaleDown, signals = [] } = spec;
  // A request ends within a grace period, which a task need not.
  const tasks = signals.filter((signal) => hasSource(signal) && !signal.requests && !signal.modelServer);
  const holdsTasks =
    busyPods ?? (scaleDown?.onlyIdle === true || tasks.some((signal) => sourceTraits(signal).includesWorkInProgress));
  if (!targetRef || !holdsTasks) return undefined;
  const idle = status?.conditions?.some(({ type, status: holds }) => type === 'Active' && holds === 'False');
  const annotation = busyPods?.annotation;
  return { target: workloadKey(metadata.namespace, targetRef), annotation, atWork: annotation === undefined && !idle };
}

export type Disruption = Pick<Plain<PlacedPods>, 'pin' | 'delay' | 'replaceFirst' | 'replaced' | 'busyAnnotation'>;
type Rollout = NonNullable<OwnerRecord['rollout']>;
type SingleReplicas = NonNullable<NodeScalerSpec['consolidation']>['singleReplicas'];

const CORDON = [{ key: DRAINING_TAINT, value: '', effect: 'NoSchedule' }];
const NEVER: Disruption = { replaceFirst: false, replaced: false };

// Each reason completes "a pod of this workload …".
function volumePin(
  { unbound, unmodelled, exclusive }: Mounts,
  isShared: (claim: string) => boolean,
): string | undefined {
  if (unbound !== undefined) return `has the claim ${unbound}, whose volume is not known`;
  if (unmodelled !== undefined) return `has the claim ${unmodelled}, whose type of volume is not modelled`;
  const shared = exclusive.find(isShared);
  return shared && `shares the claim ${shared}, which only one node can have`;
}

function singlePin(mode: SingleReplicas, { surges }: Rollout, { exclusive }: Mounts): string | undefined {
  if (mode === 'Stay') return 'is its only replica';
  const overlaps = surges && exclusive.length === 0;
  return mode === 'Evict' || overlaps ? undefined : 'is its only replica, and cannot run beside a replacement';
}

function budgetPin(budgets: BudgetRecord[]): string | undefined {
  if (budgets.length > 1) return 'is under two disruption budgets, so Kubernetes will not evict it';
  return budgets[0]?.forbids ? `is under the disruption budget ${budgets[0].id}, which allows none` : undefined;
}

function budgetDelay(budgets: BudgetRecord[]): string | undefined {
  const spent = budgets.find(({ allows }) => !allows);
  return spent && `waits for the disruption budget ${spent.id}`;
}

function busyDelay({ mobility }: PodRecord, policy: TaskPolicyRecord | undefined): string | undefined {
  if (policy?.annotation !== undefined && mobility.flags.includes(policy.annotation)) return 'is busy';
  return policy?.atWork && !mobility.safeToEvict ? 'may be busy while its policy is active' : undefined;
}

function rolloutDelay(
  { rolling, observed, wanted }: Rollout,
  ready: PodRecord[] | undefined,
  replaced: boolean,
): string | undefined {
  if (rolling || !observed) return 'waits for its rollout';
  if ((ready?.length ?? 0) >= wanted) return undefined;
  return replaced ? 'waits for its replacement to be ready' : 'waits for all its replicas to be ready';
}

function ownerless(pod: PodRecord): Disruption {
  // Its Deployment has been deleted meanwhile.
  if (pod.mobility.replaced) return { replaceFirst: true, replaced: true };
  if (pod.mobility.runsToEnd) return { ...NEVER, delay: 'has yet to finish' };
  return { ...NEVER, pin: 'has no Deployment or StatefulSet to make it again' };
}

export function judgeDisruption(
  cluster: ClusterRecords,
  owners: Owners,
  mode: SingleReplicas,
): (pod: PodRecord, mounts: Mounts) => Disruption {
  const live = cluster.pods.filter((pod) => pod.state === 'live');
  const ready = Map.groupBy(
    live.filter((pod) => pod.ready && !pod.mobility.replaced),
    (pod) => ownerIn(owners, pod),
  );
  const users = Map.groupBy(
    live.flatMap(({ namespace, footprint }) => footprint.claims.map((claim) => `${namespace}/${claim}`)),
    (key) => key,
  );
  const budgetsOf = indexSelectors(cluster.budgets ?? []);
  const policies = new Map(cluster.taskPolicies?.map((policy) => [policy.target, policy]));
  // A Worker's policy names the Worker, which owns the StatefulSet.
  const policyOf = ({ key, namespace, owner }: OwnerRecord): TaskPolicyRecord | undefined =>
    policies.get(key) ?? (owner && policies.get(unitKey(namespace, owner)));

  function pinOf(pod: PodRecord, rollout: Rollout, mounts: Mounts): string | undefined {
    if (rollout.namesNode || !untolerated(pod.constraints, CORDON)) return 'could come back to the cordoned node';
    const isShared = (claim: string): boolean => (users.get(`${pod.namespace}/${claim}`)?.length ?? 0) > 1;
    const single = rollout.wanted === 1 ? singlePin(mode, rollout, mounts) : undefined;
    return pod.mobility.unmodelled ?? volumePin(mounts, isShared) ?? single;
  }

  return (pod, mounts) => {
    const owner = ownerIn(owners, pod);
    const rollout = owner?.rollout;
    if (!owner || !rollout) return ownerless(pod);
    const { replaced } = pod.mobility;
    const replaceFirst = replaced || (rollout.wanted === 1 && mode !== 'Evict');
    const budgets = budgetsOf(pod);
    const policy = policyOf(owner);
    const delay = busyDelay(pod, policy) ?? rolloutDelay(rollout, ready.get(owner), replaced);
    return {
      ...{ replaceFirst, replaced, busyAnnotation: policy?.annotation },
      pin: pinOf(pod, rollout, mounts) ?? budgetPin(budgets),
      // A replacement makes room in the budget.
      delay: delay ?? budgetDelay(replaceFirst === replaced ? budgets : []),
    };
  };
}

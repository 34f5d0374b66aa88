// Which pods are a workload's own, which of them its controller would remove first, and what each requests.
import type { Plain } from '@tideline/contracts';
import type { Resources } from '@tideline/contracts/views';
import { requestsOf, type PodSpec } from '../nodes/pod-spec.ts';

export { requestsOf };

export interface Owner {
  kind: string;
  name: string;
}

export interface OwnedPod {
  name: string;
  owner?: Owner | undefined;
}

export function controllerOf({
  ownerReferences,
}: {
  ownerReferences?: (Owner & { controller?: boolean })[];
}): Owner | undefined {
  const owner = ownerReferences?.find(({ controller }) => controller);
  return owner && { kind: owner.kind, name: owner.name };
}

/** The kind of controller that these targets' pods have. */
const POD_OWNERS: Partial<Record<string, string>> = {
  Deployment: 'ReplicaSet',
  ReplicaSet: 'ReplicaSet',
  StatefulSet: 'StatefulSet',
  Worker: 'StatefulSet',
};

/** Whether `owner` makes the target's pods. Deployments and Rollouts name their ReplicaSets with a hash added. */
export function makesPodsOf(target: Owner, owner: Owner | undefined): boolean {
  if (!owner || owner.kind === 'Job' || (POD_OWNERS[target.kind] ?? owner.kind) !== owner.kind) return false;
  const hashed = owner.kind === 'ReplicaSet' && target.kind !== 'ReplicaSet';
  return target.name === (hashed ? owner.name.replace(/-[^-]*$/, '') : owner.name);
}

/**
 * The target's own among the pods that its selector matches. If none is known to be, those without a controller count,
 * and for a custom kind, whose chain of owners may be longer, all but those of Jobs.
 */
export function ownPods<Pod extends OwnedPod>(target: Owner, pods: readonly Pod[]): Pod[] {
  const own = pods.filter(({ owner }) => makesPodsOf(target, owner));
  if (own.length > 0) return own;
  return pods.filter(({ owner }) => !owner || (!POD_OWNERS[target.kind] && owner.kind !== 'Job'));
}

export const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';
// Unusual figures, so that a cost which someone else set is recognised and left alone.
export const BUSY_COST = '1000003';
/** For a pod on a node that its pool can do without. */
export const STEERED_COST = '-1000003';

export function isMarkedBusy(annotation: string | undefined): boolean {
  const value = annotation?.trim().toLowerCase() ?? '';
  return value !== 'false' && !(Number(value) <= 0);
}

export interface LivePod extends OwnedPod {
  ready: boolean;
  busy: boolean;
}

/** The lowest count at which the pods' controller removes no busy one. Infinity if it may remove any. */
export function safeReplicas(pods: readonly LivePod[], firstOrdinal = 0): number {
  const busy = pods.filter((pod) => pod.busy);
  if (busy.length === 0) return 0;
  const owners = new Set(pods.map(({ owner }) => `${owner?.kind ?? ''}/${owner?.name ?? ''}`));
  // During a rollout, a change is spread over the ReplicaSets whatever their pods do.
  if (owners.size > 1) return Infinity;
  const kind = busy[0]?.owner?.kind;
  if (kind === 'StatefulSet')
    return busy.reduce((most, { name }) => Math.max(most, Number(/\d+$/.exec(name)?.[0] ?? 0) - firstOrdinal + 1), 0);
  // A ReplicaSet removes pods that are not ready before it looks at their deletion cost.
  return kind === 'ReplicaSet' && busy.every(({ ready }) => ready) ? busy.length : Infinity;
}

const GPU = /\/(gpu|mig-)/;

/** What each pod of a template requests. Undefined if that is nothing, or cannot be read. */
export function resourcesOf(template: { spec?: object } | undefined): Plain<Resources> | undefined {
  try {
    const { cpu = 0, memory = 0, ...others } = requestsOf((template?.spec ?? {}) as PodSpec);
    const gpu = Object.entries(others).reduce((sum, [name, amount]) => sum + (GPU.test(name) ? amount : 0), 0);
    return cpu + memory + gpu > 0 ? { cpu, memory, gpu } : undefined;
  } catch {
    // The API server does not check the templates inside custom resources.
    return undefined;
  }
}

import { projectNode, type RawNode } from '@tideline/workloads/nodes';
import { hasStatus, KubeError, PODS } from '@tideline/kube';
import { Refusal } from '../refusal.ts';
import { cordon } from './node-marks.ts';
import { occupantsOf, type Occupant } from './occupants.ts';
import type { NodeOrder } from './order.ts';

/** A Refusal says what keeps the node's pods from being evicted. */
export type DrainResult = 'empty' | 'underway' | Refusal;

// Shorter than the Retry-After of a refused eviction, so that the refusal comes back at once.
const EVICTION_TIMEOUT_MS = 5000;

/** With a `resourceVersion`, a pod that has changed since it was read is not evicted. */
export async function evict(
  { kube, call }: NodeOrder,
  { namespace, name, uid, node = '' }: Pick<Occupant, 'namespace' | 'name' | 'uid' | 'node'>,
  resourceVersion?: string,
): Promise<Refusal | undefined> {
  const eviction = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { namespace, name },
    deleteOptions: { preconditions: { uid, resourceVersion } },
  };
  try {
    await kube.create(PODS, namespace, eviction, { ...call, subresource: 'eviction', timeoutMs: EVICTION_TIMEOUT_MS });
  } catch (error) {
    if (hasStatus(error, 404) || hasStatus(error, 409))
      return resourceVersion ? new Refusal('Stale', `${namespace}/${name} has changed since`) : undefined;
    if (!(error instanceof KubeError && error.causes.includes('DisruptionBudget'))) throw error;
    return new Refusal('DisruptionBudget', `A disruption budget keeps ${namespace}/${name} on ${node}`);
  }
  return undefined;
}

export function checkNotKept(
  { clock }: NodeOrder,
  node: RawNode,
  pods: Pick<Occupant, 'state' | 'keptUntilMs'>[],
): void {
  const marked = [projectNode(node), ...pods.filter(({ state }) => state === 'live')];
  if (marked.every(({ keptUntilMs }) => keptUntilMs <= clock.now())) return;
  throw new Refusal('Stale', `${node.metadata.name} is marked as not to be removed`);
}

/**
 * Takes a node one step towards being empty, without waiting. The first call only cordons, so that the observer
 * looks at the whole cluster again before anything is evicted.
 */
export async function drain(order: NodeOrder, raw: RawNode): Promise<DrainResult> {
  const node = projectNode(raw);
  const all = await occupantsOf(order, node.name);
  const occupants = all.filter((pod) => node.ready || pod.state === 'live');
  checkNotKept(order, raw, occupants);
  const work = occupants.find((pod) => pod.isWork);
  if (work) throw new Refusal('Stale', `${work.namespace}/${work.name} is at work on ${node.name}`);
  if (!node.draining) {
    await cordon(order, raw);
    return 'underway';
  }
  const refusals = await Promise.all(occupants.filter((pod) => pod.state === 'live').map((pod) => evict(order, pod)));
  // A pod that tolerates the cordon comes back each time it is evicted, so waiting for it would never end.
  const empty = occupants.every((pod) => pod.createdAtMs > (node.drainingAtMs ?? Infinity));
  return refusals.find(Boolean) ?? (empty ? 'empty' : 'underway');
}

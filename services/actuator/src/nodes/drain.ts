import { projectNode, type RawNode } from '@tideline/workloads/nodes';
import { Refusal } from '../refusal.ts';
import { evict } from './eviction.ts';
import { cordon } from './node-marks.ts';
import { occupantsOf, type Occupant } from './occupants.ts';
import type { NodeOrder } from './order.ts';

/** A Refusal says what keeps the node's pods from being evicted. */
export type DrainResult = 'empty' | 'underway' | Refusal;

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

import { boundsOf } from '@tideline/api/node-scaler';
import { DRAINED_BY_LABEL, membersOf, projectNode, REMOVED_ANNOTATION, type RawNode } from '@tideline/workloads/nodes';
import { NODES } from '@tideline/kube';
import type { Removal } from '@tideline/node-providers';
import { Refusal } from '../refusal.ts';
import { drain, uncordon, type DrainResult } from './drain.ts';
import type { NodeOrder } from './order.ts';

type Machines = Removal['machines'];

/** Keeps one step of a large teardown well within the life of its decision. */
const NODES_PER_STEP = 32;

/** The machines that the action names. Only the provider's word makes a node the pool's. */
async function resolve({
  kube,
  call,
  reading,
  action,
}: NodeOrder): Promise<{ machines: Machines; known: number } & Pick<Removal, 'strangers' | 'removed'>> {
  const nodes = await kube.list<RawNode>(NODES, {}, call);
  const byName = new Map<string | undefined, RawNode>(nodes.map((node) => [node.metadata.name, node]));
  const members = new Map(
    membersOf(reading.instances, nodes.map(projectNode)).map((member) => [member.instance.id, member]),
  );
  const machines = [...new Set(action.instances)].map((id) => {
    const member = members.get(id);
    if (!member) throw new Refusal('Stale', `${id} is not one of the pool's machines`);
    return { instance: member.instance, node: byName.get(member.node?.name) };
  });
  const ours = new Set(members.values().map(({ node }) => node?.name));
  const strangers = nodes.filter((node) => !ours.has(node.metadata.name) && !projectNode(node).removed);
  const removed = new Set(reading.instances.map(({ id }) => id)).difference(members);
  return { machines, known: members.size, strangers, removed };
}

export async function cancelRemoval(order: NodeOrder): Promise<void> {
  const { machines } = await resolve(order);
  await order.provider.spare(
    machines.map(({ instance }) => instance),
    order.call,
  );
  for (const { node } of machines) if (node) await uncordon(order, node);
}

function checkBounds({ action: { to }, scaler }: NodeOrder, machines: Machines, unfilled: number): void {
  const { minNodes } = boundsOf(scaler.spec);
  // A node that does not work may go below the minimum, to make room for one that does.
  const least = machines.some(({ node }) => node && projectNode(node).ready) ? minNodes : 0;
  if (to >= least && unfilled >= 0) return;
  const message = `cannot reach ${String(to)} by removing ${String(machines.length)} with minNodes ${String(minNodes)}`;
  throw new Refusal('OutOfBounds', message);
}

function step(order: NodeOrder, { instance, node }: Machines[number]): Promise<DrainResult> {
  if (node) return drain(order, node);
  if (!instance.joined) return Promise.resolve('empty');
  return Promise.reject(new Refusal('Stale', `the Node of ${instance.id} is not in this cluster`));
}

async function markRemoved({ kube, clock, provider }: NodeOrder, deleted: Machines): Promise<void> {
  const annotations = provider.listsDeleted ? { [REMOVED_ANNOTATION]: new Date(clock.now()).toISOString() } : {};
  const patch = { metadata: { annotations, labels: { [DRAINED_BY_LABEL]: null } } };
  const lingering = deleted.flatMap(({ node }) => node ?? []);
  // The deletion is done, so this needs no fence, and a Node that has gone already needs no mark.
  await Promise.allSettled(lingering.map(({ metadata }) => kube.patch(NODES, metadata, patch)));
}

/** Takes a removal as far as it can go now: cordon, evict, or delete what is empty. The observer asks again. */
export async function pushRemoval(order: NodeOrder): Promise<void> {
  const { call, clock, provider, action } = order;
  const { indivisible } = order.reading;
  const { machines, known, strangers, removed } = await resolve(order);
  const unfilled = action.from - action.to - machines.length;
  checkBounds(order, machines, unfilled);
  if (unfilled > Math.max(0, action.from - known)) throw new Refusal('Stale', 'a machine has arrived since');
  // Refused here, so that no node is drained in vain.
  if (indivisible && machines.length > 0 && action.to > 0) throw new Refusal('ProviderRefused', indivisible);

  // The start moves on, so that nodes that are stuck do not keep the others from their turn.
  const start = machines.length > NODES_PER_STEP ? clock.now() % machines.length : 0;
  const batch = [...machines.slice(start), ...machines.slice(0, start)].slice(
    0,
    indivisible ? undefined : NODES_PER_STEP,
  );
  const results = await Promise.all(batch.map((machine) => step(order, machine)));
  const empty = batch.filter((_, index) => results[index] === 'empty');
  if (indivisible ? empty.length === machines.length : empty.length + unfilled > 0) {
    const onDeleted = (): Promise<void> => markRemoved(order, empty);
    await provider.remove({ from: action.from, machines: empty, unfilled, strangers, removed, onDeleted }, call);
  }
  const refusal = results.find((result) => result instanceof Refusal);
  if (refusal) throw refusal;
}

import { boundsOf } from '@tideline/api/node-scaler';
import { DRAINED_BY_LABEL, projectNode, REMOVED_ANNOTATION } from '@tideline/workloads/nodes';
import { NODES } from '@tideline/kube';
import { Refusal } from '../refusal.ts';
import { drain, type DrainResult } from './drain.ts';
import { resolve, type Machines } from './machines.ts';
import { unmark } from './node-marks.ts';
import type { NodeOrder } from './order.ts';

/** Keeps one step of a large teardown well within the life of its decision. */
const NODES_PER_STEP = 32;

export async function cancelRemoval(order: NodeOrder): Promise<void> {
  const { machines } = await resolve(order, order.action.instances);
  await order.provider.spare(
    machines.map(({ instance }) => instance),
    order.call,
  );
  for (const { node } of machines) if (node) await unmark(order, node);
}

function checkBounds({ action: { to, instances }, scaler }: NodeOrder, machines: Machines, unfilled: number): void {
  const { minNodes } = boundsOf(scaler.spec);
  // A node that does not work may go below the minimum, to make room for one that does.
  const least = machines.some(({ node }) => node && projectNode(node).ready) ? minNodes : 0;
  if (to >= least && unfilled >= 0) return;
  const message = `cannot reach ${String(to)} by removing ${String(instances.length)} with minNodes ${String(minNodes)}`;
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
  const instances = [...new Set(action.instances)];
  // The start moves on, so that nodes that are stuck do not keep the others from their turn.
  const start = instances.length > NODES_PER_STEP ? clock.now() % instances.length : 0;
  const turn = [...instances.slice(start), ...instances.slice(0, start)].slice(
    0,
    indivisible ? undefined : NODES_PER_STEP,
  );
  const unfilled = action.from - action.to - instances.length;
  const { machines: batch, known, strangers, removed } = await resolve(order, turn, unfilled > 0);
  checkBounds(order, batch, unfilled);
  if (unfilled > Math.max(0, action.from - known)) throw new Refusal('Stale', 'a machine has arrived since');
  // Refused here, so that no node is drained in vain.
  if (indivisible && batch.length > 0 && action.to > 0) throw new Refusal('ProviderRefused', indivisible);

  const results = await Promise.all(batch.map((machine) => step(order, machine)));
  const empty = batch.filter((_, index) => results[index] === 'empty');
  if (indivisible ? empty.length === batch.length : empty.length + unfilled > 0) {
    const onDeleted = (): Promise<void> => markRemoved(order, empty);
    await provider.remove({ from: action.from, machines: empty, unfilled, strangers, removed, onDeleted }, call);
  }
  const refusal = results.find((result) => result instanceof Refusal);
  if (refusal) throw refusal;
}

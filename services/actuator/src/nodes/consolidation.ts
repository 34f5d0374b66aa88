import { InvalidField, type Plain } from '@tideline/contracts';
import type { PodMove } from '@tideline/contracts/nodes';
import { projectNode, projectPod, type PodRecord, type RawNode, type RawPod } from '@tideline/workloads/nodes';
import { Refusal } from '../refusal.ts';
import { checkNotKept } from './drain.ts';
import { evict } from './eviction.ts';
import { resolve } from './machines.ts';
import { cordon, detach, podsOn, steer } from './node-marks.ts';
import type { NodeOrder } from './order.ts';

async function nodesOf(order: NodeOrder): Promise<RawNode[]> {
  if (!order.scaler.spec.consolidation) throw new Refusal('InvalidDecision', 'the NodeScaler does not consolidate');
  const { machines } = await resolve(order, order.action.instances);
  return machines.flatMap(({ node }) => node ?? []);
}

export async function steerNodes(order: NodeOrder): Promise<void> {
  await Promise.all((await nodesOf(order)).map((node) => steer(order, node)));
}

function isMadeAgain({ set, mobility, owner }: PodRecord, { replace }: Plain<PodMove>): boolean {
  if (mobility.replaced) return true;
  return set !== undefined && (owner?.kind === 'Deployment' || (owner?.kind === 'StatefulSet' && !replace));
}

async function movePod(order: NodeOrder, raw: RawPod, pod: PodRecord, move: Plain<PodMove>): Promise<void> {
  const { set, mobility } = pod;
  if (!isMadeAgain(pod, move)) throw new Refusal('InvalidDecision', `nothing would make ${move.pod} again`);
  if (move.busyAnnotation !== undefined && mobility.flags.includes(move.busyAnnotation)) {
    throw new Refusal('Stale', `${move.pod} has become busy`);
  }
  if (!move.replace) {
    const refusal = await evict(order, { ...pod, uid: raw.metadata.uid }, raw.metadata.resourceVersion);
    if (refusal) throw refusal;
  } else if (set !== undefined) await detach(order, raw, set);
}

/** Cordons a node that is in use, or moves one pod off it once it is cordoned. */
export async function pushMove(order: NodeOrder): Promise<void> {
  const { action, scaler } = order;
  const [node, ...others] = await nodesOf(order);
  if (!node || others.length > 0) throw new InvalidField('nodes.instances', 'name one machine that has a Node');
  if (scaler.spec.consolidation?.evictionsPerHour === 0) throw new Refusal('InvalidDecision', 'evictionsPerHour is 0');
  const pods = (await podsOn(order, node.metadata.name)).flatMap((raw) => {
    const pod = projectPod(raw);
    return pod?.state === 'live' && !pod.follows ? [{ raw, pod }] : [];
  });
  checkNotKept(
    order,
    node,
    pods.map(({ pod }) => pod),
  );
  const { draining, name } = projectNode(node);
  if (!action.move) return draining ? undefined : cordon(order, node);
  const found = pods.find(({ pod }) => `${pod.namespace}/${pod.name}` === action.move?.pod);
  if (!draining || !found) throw new Refusal('Stale', `${action.move.pod} is not on ${name}, or that is not cordoned`);
  return movePod(order, found.raw, found.pod, action.move);
}

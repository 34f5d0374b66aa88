// Finds the Nodes of the machines that an action names. Only the provider's word makes a node the pool's.
import { membersOf, projectNode, type RawNode } from '@tideline/workloads/nodes';
import { NODES } from '@tideline/kube';
import type { Removal } from '@tideline/node-providers';
import { Refusal } from '../refusal.ts';
import type { NodeOrder } from './order.ts';

export type Machines = Removal['machines'];

interface Resolved extends Pick<Removal, 'strangers' | 'removed'> {
  machines: Machines;
  /** How many machines the pool has. */
  known: number;
}

function pair({ reading }: NodeOrder, instances: string[], nodes: RawNode[]): Resolved {
  const byName = new Map<string | undefined, RawNode>(nodes.map((node) => [node.metadata.name, node]));
  const members = new Map(
    membersOf(reading.instances, nodes.map(projectNode)).map((member) => [member.instance.id, member]),
  );
  const machines = instances.map((id) => {
    const member = members.get(id);
    if (!member) throw new Refusal('Stale', `${id} is not one of the pool's machines`);
    return { instance: member.instance, node: byName.get(member.node?.name) };
  });
  const ours = new Set(members.values().map(({ node }) => node?.name));
  const strangers = nodes.filter((node) => !ours.has(node.metadata.name) && !projectNode(node).removed);
  const removed = new Set(reading.instances.map(({ id }) => id)).difference(members);
  return { machines, known: members.size, strangers, removed };
}

/**
 * Reads the Nodes that the action names, one by one. They are all listed only to give up on a machine or a request that
 * has no Node, since nothing else can show that none has registered.
 */
export async function resolve(order: NodeOrder, instances: string[], withdrawing = false): Promise<Resolved> {
  const { kube, call, action } = order;
  const nameOf = new Map(action.instances.map((id, index) => [id, action.nodes[index]]));
  const names = instances.map((id) => nameOf.get(id) ?? '');
  if (!withdrawing && !names.includes('')) {
    const nodes = await Promise.all(names.map((name) => kube.get<RawNode>(NODES, { name }, call)));
    const resolved = pair(
      order,
      instances,
      nodes.filter((node) => node !== undefined),
    );
    if (resolved.machines.every(({ node }) => node)) return resolved;
    throw new Refusal('Stale', 'a Node has gone since');
  }
  return pair(order, instances, await kube.list<RawNode>(NODES, {}, call));
}

import type { NodeRecord } from './node-record.ts';

/** One machine, as its provider knows it. */
export interface Instance {
  id: string;
  /** What its Node has, or will have, as `spec.providerID`. */
  providerId: string | undefined;
  nodeName: string | undefined;
  /** Whether the provider has seen its Node. If that Node is not in this cluster, the machine is left alone. */
  joined: boolean;
  /** Why it could not be made. */
  error: string | undefined;
}

export interface Member {
  instance: Instance;
  node: NodeRecord | undefined;
}

/** Pairs a provider's machines with their Nodes, leaving out those whose deletion has been agreed. */
export function membersOf(instances: Instance[], nodes: Iterable<NodeRecord>): Member[] {
  const byName = new Map<string | undefined, NodeRecord>();
  const byProviderId = new Map<string | undefined, NodeRecord>();
  for (const node of nodes) {
    byName.set(node.name, node);
    if (node.providerId) byProviderId.set(node.providerId, node);
  }
  return instances
    .map((instance) => ({ instance, node: byProviderId.get(instance.providerId) ?? byName.get(instance.nodeName) }))
    .filter(({ node }) => !node?.removed);
}

import type { Plain } from '@tideline/contracts';
import type { PoolNode } from '@tideline/contracts/nodes';
import type { PoolView } from '@tideline/contracts/views';
import type { Decided } from './pool-status.ts';

function stateOf(node: Plain<PoolNode>): string {
  if (node.error !== undefined) return 'Failed';
  if (!node.name) return 'Joining';
  if (node.draining) return 'Draining';
  if (!node.ready) return 'NotReady';
  return node.cordoned ? 'Cordoned' : 'Ready';
}

export function poolViewOf({ observation, answer }: Decided): Plain<PoolView> {
  const nodes = observation.nodes.map((node) => {
    const { name, instance, createdAtMs, pods, keep, error } = node;
    return { name: name || instance, state: stateOf(node), createdAtMs, pods, keep, error };
  });
  return { nodes, unfit: answer.unfit };
}

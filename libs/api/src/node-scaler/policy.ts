import type { Plain } from '@tideline/contracts';
import type { NodePolicy, NodeTemplate } from '@tideline/contracts/nodes';
import { DEFAULTS } from '@tideline/scaling/defaults';
import { amountsOf } from '../quantity/index.ts';
import { notForTheDecider, parseDuration } from '../schema/index.ts';
import type { NodeScalerSpec } from './kind.ts';

export function toNodeTemplate({ node }: Pick<NodeScalerSpec, 'node'>): Plain<NodeTemplate> {
  const { labels = {}, taints = [], allocatable, ...rest } = node ?? {};
  notForTheDecider(rest, {});
  return {
    labels,
    taints: taints.map(({ key, value = '', effect }) => ({ key, value, effect })),
    allocatable: amountsOf(allocatable),
  };
}

export function boundsOf(spec: Pick<NodeScalerSpec, 'minNodes' | 'maxNodes'>): { minNodes: number; maxNodes: number } {
  return { minNodes: spec.minNodes ?? 0, maxNodes: spec.maxNodes ?? DEFAULTS.nodes.maxNodes };
}

export function toNodePolicy(spec: NodeScalerSpec): Plain<NodePolicy> {
  const { minNodes, maxNodes, podsPerNode, hold, joinTimeout, backoff, node, pause, ...rest } = spec;
  const { initial, max, ...restOfBackoff } = backoff ?? {};
  notForTheDecider(restOfBackoff, {});
  notForTheDecider(rest, {
    provider: 'actuator',
    priority: 'observer',
    exclude: 'observer',
    customResources: 'observer',
    decider: 'observer',
  });
  return {
    ...boundsOf({ minNodes, maxNodes }),
    podsPerNode,
    holdMs: parseDuration(hold),
    joinTimeoutMs: parseDuration(joinTimeout),
    firstBackoffMs: parseDuration(initial),
    maxBackoffMs: parseDuration(max),
    node: toNodeTemplate({ node }),
    paused: pause !== undefined,
  };
}

import type { Plain } from '@tideline/contracts';
import type { ConsolidationPolicy, NodePolicy, NodeTemplate } from '@tideline/contracts/nodes';
import { DEFAULTS } from '@tideline/scaling/defaults';
import { toSchedulePolicy } from '../autoscaler/index.ts';
import { amountsOf } from '../quantity/index.ts';
import { notForTheDecider, parseDuration } from '../schema/index.ts';
import type { NodeScalerSpec } from './kind.ts';

const UNDESCRIBED: Plain<NodeTemplate> = { labels: {}, taints: [], allocatable: {} };

/** `spec.node`, laid over what else is `known` of a new node. */
function toNodeTemplate({ node }: Pick<NodeScalerSpec, 'node'>, known = UNDESCRIBED): Plain<NodeTemplate> {
  const { labels, taints, allocatable, ...rest } = node ?? {};
  notForTheDecider(rest, {});
  return {
    labels: { ...known.labels, ...labels },
    taints: taints?.map(({ key, value = '', effect }) => ({ key, value, effect })) ?? known.taints,
    allocatable: { ...known.allocatable, ...amountsOf(allocatable) },
  };
}

export function boundsOf(spec: Pick<NodeScalerSpec, 'minNodes' | 'maxNodes'>): { minNodes: number; maxNodes: number } {
  return { minNodes: spec.minNodes ?? 0, maxNodes: spec.maxNodes ?? DEFAULTS.nodes.maxNodes };
}

function toConsolidationPolicy(spec: NonNullable<NodeScalerSpec['consolidation']>): Plain<ConsolidationPolicy> {
  const { threshold, hold, slack, evictionsPerHour, quietHours = [], ...rest } = spec;
  notForTheDecider(rest, { singleReplicas: 'observer' });
  return {
    ...{ threshold, slack, evictionsPerHour },
    holdMs: parseDuration(hold),
    quietHours: quietHours.map((when) => toSchedulePolicy(when, { min: undefined, max: undefined })),
  };
}

export function toNodePolicy(
  spec: NodeScalerSpec,
  known?: Plain<NodeTemplate>,
): Plain<NodePolicy> & { node: Plain<NodeTemplate> } {
  const { minNodes, maxNodes, podsPerNode, hold, joinTimeout, backoff, node, pause, headroom, consolidation, ...rest } =
    spec;
  const { initial, max, ...restOfBackoff } = backoff ?? {};
  notForTheDecider(restOfBackoff, {});
  notForTheDecider(rest, {
    provider: 'actuator',
    priority: 'observer',
    price: 'observer',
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
    node: toNodeTemplate({ node }, known),
    paused: pause !== undefined,
    headroom: headroom && { pods: headroom.pods, requests: amountsOf(headroom.requests) },
    consolidation: consolidation && toConsolidationPolicy(consolidation),
  };
}

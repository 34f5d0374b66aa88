import { clamp } from '../basics/counts.ts';
import type { Demand } from './demand.ts';
import { ANY_SHAPE, misfit } from './fit.ts';
import { emptyNodesNeeded, type Pods } from './packing.ts';
import { isIdle, type Supply } from './pool.ts';
import { counted, listed, reason, type Explanation } from './wording.ts';

/** How long the scheduler gets to try its refused pods on a new node. */
export const SETTLE_MS = 10_000;

/** A pool's machines, and the work that wants them. */
export interface Pool extends Supply {
  demand: Demand;
  total: number;
  /** Whether anything wants the pool. A pod that is shutting down does, but adds nothing to the total. */
  intent: boolean;
}

export interface Target {
  wanted: number;
  target: number;
  /** The lower and upper bound, the provider's included. */
  least: number;
  most: number;
  /** The fewest nodes that any packing of the pods could be left with. */
  floor: number;
  reasons: Explanation[];
}

type Need = Explanation & { to: number };

function need(code: string, to: number, why: string, values: Record<string, number> = {}): Need {
  return { ...reason(code, `${counted(to, 'node')} wanted: ${why}`, { values }), to };
}

function byCount({ total, settings: { podsPerNode } }: Pool): Need {
  if (total === 0) return need('Finishing', 1, 'pods are still shutting down');
  const why = `demand is ${String(total)}, at ${counted(podsPerNode, 'pod')} a node`;
  return need('PodsPerNode', Math.ceil(total / podsPerNode), why, { demand: total, podsPerNode });
}

function byAntiAffinity({ demand, observation }: Pool): Need {
  const sizes = new Map<string, number>();
  const add = ({ repels, matches }: { repels: string[]; matches: string[] }, count: number): void => {
    for (const term of new Set(repels)) if (matches.includes(term)) sizes.set(term, (sizes.get(term) ?? 0) + count);
  };
  for (const node of observation.nodes) if (node.pods > 0) add(node, 1);
  for (const group of demand.waiting) add(group.shape, group.count);
  const largest = sizes.values().reduce((a, b) => Math.max(a, b), 0);
  return need('AntiAffinity', largest, `${counted(largest, 'pod')} may not share a node`);
}

function nodesFilled({ demand, observation }: Pool, pods: Pods[]): number {
  if (!demand.emptyNode.sized) return 0;
  const busy = observation.nodes.filter((node) => node.pods > 0);
  const open = busy.filter((node) => node.ready && !node.cordoned);
  return busy.length + emptyNodesNeeded(pods, open, demand.emptyNode);
}

function byRequests(pool: Pool): Need {
  const why = "that is what the pods' requests fill, after the DaemonSets' share";
  return need('Requests', nodesFilled(pool, pool.demand.waiting), why);
}

function byRefusal(pool: Pool): Need | undefined {
  const { nodes, size, stale } = pool.observation;
  const refused = pool.demand.waiting.filter((group) => group.refused > 0);
  if (refused.length === 0 || stale) return undefined;
  // A new node would refuse the pod just as the empty one does.
  if (nodes.some((node) => node.ready && !node.cordoned && isIdle(node))) return undefined;
  const count = refused.reduce((sum, group) => sum + group.refused, 0);
  const why = `the scheduler has refused ${counted(count, 'pod')} on every node`;
  // A node whose move was called off is as new to the scheduler as one that has joined.
  const opened = [
    ...nodes.map((node) => (node.ready ? node.readyChangedAtMs : 0)),
    ...Object.values(pool.checkpoint.consolidation?.calledOffAtMs ?? {}),
  ];
  const newestMs = opened.reduce((a, b) => Math.max(a, b), 0);
  const moving = pool.checkpoint.consolidation?.move !== undefined;
  const settled = pool.arrivals.joining === 0 && !moving && pool.reached(newestMs + SETTLE_MS);
  return need('Unschedulable', settled ? size + 1 : size, why, { refused: count });
}

function largestNeed(pool: Pool): Need {
  if (!pool.intent) return { ...reason('NoDemand', 'Nothing wants a node'), to: 0 };
  return [byAntiAffinity(pool), byRequests(pool), byRefusal(pool)].reduce<Need>(
    (largest, next) => (next && next.to > largest.to ? next : largest),
    byCount(pool),
  );
}

/** The pods that room is kept for, and why no node could hold one. */
export function headroomOf({ settings: { headroom }, demand }: Pool): Pods & { problem?: string | undefined } {
  const tolerations = [{ key: '', effect: '' }];
  const shape = { ...ANY_SHAPE, tolerations, requests: { ...headroom?.requests, pods: 1 } };
  const problem = headroom && misfit(shape, demand.emptyNode)?.reason;
  return { shape, count: problem ? 0 : (headroom?.pods ?? 0), problem };
}

function byHeadroom(pool: Pool, headroom: Pods, nodesByCount: number): Need {
  const nodes = Math.max(nodesByCount, nodesFilled(pool, [...pool.demand.waiting, headroom]));
  return need('Headroom', nodes, `that leaves room for ${counted(headroom.count, 'more pod')}`);
}

function capReason({ demand, settings }: Pool, wanted: number, most: number): Explanation {
  const cap = most < settings.maxNodes ? "the provider's maximum" : 'maxNodes';
  const names = demand.waiting.flatMap((group) => group.examples);
  const total = demand.waiting.reduce((sum, group) => sum + group.count, 0);
  const pending = names.length > 0 ? `; what does not fit stays Pending, of ${listed(names, total)}` : '';
  const message = `${counted(wanted, 'node')} wanted, but ${cap} is ${String(most)}${pending}`;
  return reason('MaxNodes', message, { from: wanted, to: most, values: { wanted, maxNodes: most } });
}

export function targetOf(pool: Pool): Target {
  const { settings, observation } = pool;
  const most = Math.min(settings.maxNodes, observation.providerMax ?? Infinity);
  const least = Math.min(most, Math.max(settings.minNodes, observation.providerMin ?? 0));
  const headroom = headroomOf(pool);
  const nodesByCount = Math.ceil((pool.total + headroom.count) / settings.podsPerNode);
  const largest = largestNeed(pool);
  const spare = headroom.count > 0 ? byHeadroom(pool, headroom, nodesByCount) : largest;
  const wanted = Math.max(largest.to, spare.to);
  const reasons: Explanation[] = spare.to > largest.to ? [largest, spare] : [largest];
  if (wanted > most) reasons.push(capReason(pool, wanted, most));
  if (wanted < least) {
    const floor = least > settings.minNodes ? "The provider's minimum" : 'minNodes';
    reasons.push(reason('MinNodes', `${floor} keeps ${counted(least, 'node')}`, { from: wanted, to: least }));
  }
  return { wanted, target: clamp(wanted, least, most), least, most, floor: Math.max(least, nodesByCount), reasons };
}

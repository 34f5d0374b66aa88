import { clamp } from '../basics/counts.ts';
import { emptyNodesNeeded } from './packing.ts';
import { isIdle, timeOf, type Arrivals, type Pool } from './pool.ts';
import { counted, listed, reason, type Explanation } from './wording.ts';

/** How long the scheduler gets to try its refused pods on a new node. */
const SETTLE_MS = 10_000;

export interface Target {
  wanted: number;
  target: number;
  /** The lower and upper bound, the provider's included. */
  least: number;
  most: number;
  reasons: Explanation[];
}

type Need = Explanation & { to: number };

function need(code: string, to: number, why: string, values: Record<string, number> = {}): Need {
  return { ...reason(code, `${counted(to, 'node')} wanted: ${why}`, { values }), to };
}

function byCount({ demand: { total }, settings: { podsPerNode } }: Pool): Need {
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

function byRequests({ demand, observation }: Pool): Need | undefined {
  if (!demand.emptyNode.sized) return undefined;
  const busy = observation.nodes.filter((node) => node.pods > 0);
  const open = busy.filter((node) => node.ready && !node.cordoned);
  const nodes = busy.length + emptyNodesNeeded(demand.waiting, open, demand.emptyNode);
  return need('Requests', nodes, "that is what the pods' requests fill, after the DaemonSets' share");
}

function byRefusal(pool: Pool, arrivals: Arrivals): Need | undefined {
  const { nodes, size, stale } = pool.observation;
  const refused = pool.demand.waiting.filter(
    (group) => group.refused > 0 && timeOf(pool.checkpoint.futileUntilAtMs, group.id) === undefined,
  );
  if (refused.length === 0 || stale) return undefined;
  // A new node would refuse the pod just as the empty one does.
  if (nodes.some((node) => node.ready && !node.cordoned && isIdle(node))) return undefined;
  const count = refused.reduce((sum, group) => sum + group.refused, 0);
  const why = `the scheduler has refused ${counted(count, 'pod')} on every node`;
  const newestMs = nodes.reduce((latest, node) => Math.max(latest, node.ready ? node.readyChangedAtMs : 0), 0);
  const settled = arrivals.joining === 0 && pool.reached(newestMs + SETTLE_MS);
  return need('Unschedulable', settled ? size + 1 : size, why, { refused: count });
}

function largestNeed(pool: Pool, arrivals: Arrivals): Need {
  if (!pool.demand.intent) return { ...reason('NoDemand', 'Nothing wants a node'), to: 0 };
  return [byAntiAffinity(pool), byRequests(pool), byRefusal(pool, arrivals)].reduce<Need>(
    (largest, next) => (next && next.to > largest.to ? next : largest),
    byCount(pool),
  );
}

function capReason({ demand, settings }: Pool, wanted: number, most: number): Explanation {
  const cap = most < settings.maxNodes ? "the provider's maximum" : 'maxNodes';
  const names = demand.waiting.flatMap((group) => group.examples);
  const total = demand.waiting.reduce((sum, group) => sum + group.count, 0);
  const pending = names.length > 0 ? `; what does not fit stays Pending, of ${listed(names, total)}` : '';
  const message = `${counted(wanted, 'node')} wanted, but ${cap} is ${String(most)}${pending}`;
  return reason('MaxNodes', message, { from: wanted, to: most, values: { wanted, maxNodes: most } });
}

export function targetOf(pool: Pool, arrivals: Arrivals): Target {
  const { settings, observation } = pool;
  const most = Math.min(settings.maxNodes, observation.providerMax ?? Infinity);
  const least = Math.min(most, Math.max(settings.minNodes, observation.providerMin ?? 0));
  const largest = largestNeed(pool, arrivals);
  const wanted = largest.to;
  const reasons: Explanation[] = [largest];
  if (wanted > most) reasons.push(capReason(pool, wanted, most));
  if (wanted < least) {
    const floor = least > settings.minNodes ? "The provider's minimum" : 'minNodes';
    reasons.push(reason('MinNodes', `${floor} keeps ${counted(least, 'node')}`, { from: wanted, to: least }));
  }
  return { wanted, target: clamp(wanted, least, most), least, most, reasons };
}

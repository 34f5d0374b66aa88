// Which nodes the pool could do without.
import { percent } from '../../basics/wording.ts';
import { ROUNDING } from '../fit.ts';
import { isIdle, timeOf, type Machine } from '../pool.ts';
import type { Plan } from '../step.ts';
import { headroomOf } from '../target.ts';
import { limitOf, retryMsOf, wasCalledOff, type Context } from './limits.ts';
import { createScheduler, moversOf, roomFor, utilizationOf, type Group, type Site } from './scheduler.ts';

/** These bound one decision's work, which so grows in step with the number of nodes. */
const MAX_STEERED = 16;
const MAX_TRIED = 64;
/** By how much another node must be less used to take a steered one's place. */
const STEERED_LEAD = 0.15;

export interface Candidate {
  node: Machine;
  utilization: number;
  /** Its own pods that would have to move. */
  movers: Group[];
  /** Why it cannot go. */
  problem: string | undefined;
  /** It is steered and could go, but only just. */
  tight: boolean;
}

export const isUsable = (node: Machine): boolean => node.ready && !node.cordoned && !node.draining;

function sumOf(sites: Site[], part: 'allocatable' | 'requested', resource: string): number {
  return sites.reduce((sum, site) => sum + (site[part][resource] ?? 0), 0);
}

/** Whether the nodes that stay would have the slack, once the headroom is taken from them. */
function hasSlack(plan: Plan, staying: Site[], movers: Group[], slack: number): boolean {
  const { shape, count } = headroomOf(plan);
  return ['cpu', 'memory'].every((resource) => {
    const moved = movers.reduce((sum, pod) => sum + (pod.shape.requests[resource] ?? 0), 0);
    const needed = sumOf(staying, 'requested', resource) + moved + count * (shape.requests[resource] ?? 0);
    return needed <= sumOf(staying, 'allocatable', resource) * (1 - slack + ROUNDING);
  });
}

export function headroomObjection(plan: Plan, staying: Site[]): string | undefined {
  const { shape, count } = headroomOf(plan);
  const room = count > 0 ? staying.reduce((sum, site) => sum + (site.gone ? 0 : roomFor(shape, site)), 0) : 0;
  return room < count ? 'the headroom would be lost' : undefined;
}

export function pinOf(node: Machine, movers: Group[]): string | undefined {
  if (node.keep && node.keepUntilAtMs === undefined) return 'it, or a pod on it, is marked as not to be removed';
  // An idle node's add-on pods are evicted whatever they are.
  const pinned = isIdle(node) ? undefined : movers.find((pod) => pod.pin !== undefined);
  return pinned && `a pod of ${pinned.workload} ${pinned.pin ?? ''}`;
}

type Weighed = Omit<Candidate, 'problem' | 'tight'>;

/** Whether a node cannot be emptied for now. A steered one is given time, since most waits are short. */
function mustWait(context: Context, { node, movers }: Weighed): boolean {
  const { saved, rules, reached } = context;
  if (wasCalledOff(context, node.name)) return true;
  const delayed = node.keep || movers.some((pod) => pod.delay !== undefined);
  const waits = delayed || (rules.evictionsPerHour > 0 && limitOf(context, movers) !== undefined);
  if (!waits || !node.steered) return waits;
  return reached((timeOf(saved.thinAtMs, node.name) ?? Infinity) + retryMsOf(rules));
}

/** Lower goes first: nodes that are going anyway, then the least used. One that must wait follows all thin ones. */
function rankOf(context: Context, weighed: Weighed): number {
  const { node, utilization } = weighed;
  if (node.draining) return -3;
  if (isIdle(node) && !node.keep) return -2;
  if (mustWait(context, weighed)) return Math.max(utilization, context.rules.threshold);
  return utilization - (node.steered ? STEERED_LEAD : 0);
}

/**
 * Empties nodes on paper, one after the other. A node that is steered stays so without the slack, or it would come and
 * go with each small change in demand.
 */
export function findCandidates(plan: Context): Candidate[] {
  const { slack } = plan.rules;
  const scheduler = createScheduler(plan.placement);
  const all = plan.observation.nodes.flatMap((node) => {
    const site = scheduler.sites.get(node.name);
    if (!site || !node.ready || node.cordoned) return [];
    const entry = { node, site, utilization: utilizationOf(site), movers: moversOf(site) };
    return [{ ...entry, rank: rankOf(plan, entry) }];
  });
  all.sort((a, b) => a.rank - b.rank || a.utilization - b.utilization || (a.node.name < b.node.name ? -1 : 1));
  const sitesOf = (steered: boolean): Site[] =>
    all.filter(({ node }) => !node.draining && Boolean(node.steered) === steered).map(({ site }) => site);
  const destinations = [sitesOf(false), sitesOf(true)];
  const open = destinations.flat();
  let [going, tried] = [0, 0];

  function weigh({ node, site, movers }: (typeof all)[number]): Pick<Candidate, 'problem' | 'tight'> {
    const no = (problem: string): Pick<Candidate, 'problem' | 'tight'> => ({ problem, tight: false });
    const pin = pinOf(node, movers);
    if (pin !== undefined) return no(pin);
    if (all.length - going <= plan.floor)
      return no('minNodes, podsPerNode or the headroom keeps the pool at this size');
    if (going >= MAX_STEERED || tried++ >= MAX_TRIED) return no('other nodes come first');
    const staying = open.filter((other) => other !== site && !other.gone);
    const pods = moversOf(site);
    const tight = pods.length > 0 && !hasSlack(plan, staying, pods, slack);
    if (tight && !node.steered && !node.draining) return no(`the other nodes would not keep ${percent(slack)} free`);
    const problem = scheduler.empty(site, { pods, destinations, objection: () => headroomObjection(plan, staying) });
    if (problem === undefined) going += 1;
    return { problem, tight };
  }

  return all
    .map((each) => ({ node: each.node, utilization: each.utilization, movers: each.movers, ...weigh(each) }))
    .filter(({ node }) => !node.draining);
}

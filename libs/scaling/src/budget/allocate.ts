// Divides a budget by progressive filling: the next replica always goes to whoever has least for its weight. With
// several resources "least" is the largest part that it has of any limit, as in Dominant Resource Fairness.
import { addTimes, amountOf, fitting, forEachLimit, type Amounts } from './amounts.ts';

/** One entry of a budget's `members`. The policies that it selects share its terms. */
export interface Terms {
  priority: number;
  weight: number;
  guaranteed: Amounts;
}

export interface Demand {
  /** The index of its terms. */
  entry: number;
  wanted: number;
  minimum: number;
  /** What one replica requests. */
  size: Amounts;
}

/** The last stage that added to a share. */
export type Stage = 'Minimum' | 'Guaranteed' | 'Weighted';

export interface Allocation {
  /** In the order of the demands. */
  shares: { count: number; stage: Stage }[];
  /** What the minimums alone come to. */
  minimums: Amounts;
  allocated: Amounts;
}

interface Claimant {
  order: number;
  /** What it has, for its weight. */
  level: number;
  weight: number;
}

interface Policy extends Claimant, Demand {
  count: number;
  stage: Stage;
  /** The level of one replica. */
  step: number;
}

interface Group extends Claimant {
  terms: Terms;
  policies: Policy[];
  used: Amounts;
}

interface Totals {
  limits: Amounts;
  used: Amounts;
}

const TIE = 1e-12;

function precedes(a: Claimant, b: Claimant): boolean {
  if (Math.abs(a.level - b.level) > TIE * Math.max(a.level, b.level)) return a.level < b.level;
  return a.weight === b.weight ? a.order < b.order : a.weight > b.weight;
}

/** Moves a binary heap's first item to its place. */
function sink(heap: Claimant[]): void {
  for (let at = 0, item = heap[0]; item;) {
    const [left, right] = [heap[2 * at + 1], heap[2 * at + 2]];
    const child = left && right && precedes(right, left) ? right : left;
    if (!child || !precedes(child, item)) return;
    const to = child === left ? 2 * at + 1 : 2 * at + 2;
    [heap[at], heap[to], at] = [child, item, to];
  }
}

function heapOf<Item extends Claimant>(items: Item[]): Item[] {
  return items.toSorted((a, b) => (precedes(a, b) ? -1 : 1));
}

function dropFirst(heap: Claimant[]): void {
  const last = heap.pop();
  if (last && heap.length > 0) heap[0] = last;
}

function dominantPart(amounts: Amounts, limits: Amounts): number {
  let part = 0;
  for (const resource in limits) {
    const limit = amountOf(limits, resource);
    if (limit > 0) part = Math.max(part, amountOf(amounts, resource) / limit);
  }
  return part;
}

function give(totals: Totals, group: Group, policy: Policy, count: number): void {
  policy.count += count;
  policy.level = policy.count * policy.step;
  addTimes(totals.used, policy.size, count);
  addTimes(group.used, policy.size, count);
  group.level = dominantPart(group.used, totals.limits) / group.weight;
}

function isCovered({ size }: Policy, { guaranteed }: Terms): boolean {
  return Object.keys(guaranteed).some((resource) => amountOf(size, resource) > 0);
}

function fill(totals: Totals, tier: Group[], stage: Stage): void {
  const guaranteeing = stage === 'Guaranteed';
  const queues = new Map<Group, Policy[]>();
  let [weights, waiting] = [0, 0];
  for (const group of tier) {
    const open = group.policies.filter(
      (one) => one.count < one.wanted && (!guaranteeing || isCovered(one, group.terms)),
    );
    if (open.length === 0) continue;
    queues.set(group, heapOf(open));
    [weights, waiting] = [weights + group.weight, waiting + open.length];
  }
  const groups = heapOf([...queues.keys()]);
  for (let group = groups[0]; group; sink(groups), group = groups[0]) {
    const queue = queues.get(group) ?? [];
    const [policy] = queue;
    if (!policy) {
      weights -= group.weight;
      dropFirst(groups);
      continue;
    }
    const room = fitting(policy.size, totals.used, totals.limits);
    const assured = guaranteeing ? fitting(policy.size, group.used, group.terms.guaranteed) : Infinity;
    // As many at once as it would get one by one, so that the time does not grow with the counts.
    const due = Math.min(((room - waiting) * group.weight) / weights, assured - queue.length) / queue.length;
    const count = Math.min(policy.wanted - policy.count, room, assured, Math.max(1, Math.floor(due)));
    if (count > 0) {
      give(totals, group, policy, count);
      policy.stage = stage;
    } else {
      waiting--;
      dropFirst(queue);
    }
    sink(queue);
  }
}

/**
 * Minimums come first, then guarantees, then priority, then weight. Ties go to the earlier demand. The result depends
 * on nothing that is running, so constant demand gives constant shares.
 */
export function allocate(limits: Amounts, terms: readonly Terms[], demands: readonly Demand[]): Allocation {
  const nothing = (): Amounts => forEachLimit(limits, () => 0);
  const totals = { limits, used: nothing() };
  const groups = new Map<number, Group>();
  const policies = demands.map(({ entry, wanted, minimum, size }, order): Policy => {
    const step = dominantPart(size, limits);
    const policy: Policy = {
      entry,
      wanted,
      minimum,
      size,
      order,
      step,
      count: 0,
      level: 0,
      weight: 1,
      stage: 'Minimum',
    };
    const own = terms[entry];
    if (!own) throw new RangeError(`a demand names entry ${String(entry)}, of ${String(terms.length)}`);
    const group = groups.get(entry) ?? {
      terms: own,
      order: entry,
      level: 0,
      weight: own.weight,
      policies: [],
      used: nothing(),
    };
    groups.set(entry, group);
    group.policies.push(policy);
    give(totals, group, policy, minimum);
    return policy;
  });
  const minimums = { ...totals.used };
  const tiers = [...Map.groupBy(groups.values(), (group) => group.terms.priority)].sort(([a], [b]) => b - a);
  for (const stage of ['Guaranteed', 'Weighted'] as const) for (const [, tier] of tiers) fill(totals, tier, stage);
  return { shares: policies.map(({ count, stage }) => ({ count, stage })), minimums, allocated: totals.used };
}

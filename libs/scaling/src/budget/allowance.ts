// One policy's side of a budget: what it holds, and how many it may have.
import type { Plain } from '@tideline/contracts';
import type { BudgetAllowance } from '@tideline/contracts/budget';
import { MAX_COUNT } from '../basics/counts.ts';
import type { Step } from '../basics/tally.ts';
import { figure, span } from '../basics/wording.ts';
import { amountOf, fitting, forEachLimit, REPLICAS, rounded, type Amounts } from './amounts.ts';
import type { Holding } from './ledger.ts';
import type { Standing } from './standing.ts';

export type Allowance = Plain<BudgetAllowance>;

/** What a workload's pods request. Those that have ended are in no group. */
export interface Footprint {
  /** Of one more replica or Job. Absent while neither a template nor a pod has shown it. */
  size: Amounts | undefined;
  /** How many replicas or Jobs have their pods, which may be a fraction. */
  present: number;
  /** Of all its pods, with those that are terminating. */
  requested: Amounts;
}

export const NO_PODS: Footprint = { size: {}, present: 0, requested: {} };

const BUDGET_SHARE = 'BudgetShare';
export const BUDGET_WAITING = 'BudgetWaiting';
const BUDGET_RECLAIM_DELAY = 'BudgetReclaimDelay';
/** What the Limited condition says for each. */
export const BUDGET_LIMITS = new Map([
  [BUDGET_SHARE, 'Demand is above its share of a budget'],
  [BUDGET_WAITING, 'It is waiting for room in a budget'],
  [BUDGET_RECLAIM_DELAY, 'Demand is above its share of a budget'],
]);
export const BUDGET_CODES = [...BUDGET_LIMITS.keys()];

/** Pods that have never been seen are taken to be as large as any in the budget. */
function assumedSize({ limits, entries }: Standing, uid: string): Amounts {
  const known = entries.get(uid)?.size;
  return forEachLimit(limits, (resource) =>
    known && Object.hasOwn(known, resource)
      ? amountOf(known, resource)
      : Math.max(0, ...entries.values().map(({ size }) => amountOf(size, resource))),
  );
}

/** What a policy holds at a count, whether or not its pods are there yet. */
export function usageAt(
  standing: Standing,
  { uid, footprint }: { uid: string; footprint: Footprint },
  count: number,
): Pick<Holding, 'count' | 'size' | 'used'> {
  const { limits } = standing;
  const each = footprint.size ?? assumedSize(standing, uid);
  const missing = Math.max(0, count - footprint.present);
  return {
    count,
    size: forEachLimit(limits, (resource) => (resource === REPLICAS ? 1 : rounded(amountOf(each, resource)))),
    used: forEachLimit(limits, (resource) =>
      resource === REPLICAS
        ? count
        : rounded(amountOf(footprint.requested, resource) + missing * amountOf(each, resource)),
    ),
  };
}

/** Whether the budget wants replicas back. A share that only follows an outdated demand is no reason to shrink. */
export function isOverShare({ shares, entries }: Standing, uid: string, count: number): boolean {
  const share = shares.get(uid)?.count ?? Infinity;
  return count > share && (entries.get(uid)?.wanted ?? 0) > share;
}

export interface Position extends Pick<Holding, 'count' | 'size' | 'used'> {
  uid: string;
  /** Since when it has been over its share. */
  overSinceMs: number | undefined;
}

function reclaimed(standing: Standing, { uid, count, overSinceMs }: Position, nowMs: number): Allowance {
  const { title, reclaimDelayMs, pressing } = standing;
  const share = standing.shares.get(uid)?.count ?? count;
  const message = `${title} gives it a share of ${figure(share)}`;
  const endsAtMs = (overSinceMs ?? nowMs) + reclaimDelayMs;
  if (pressing || nowMs >= endsAtMs) return { count: share, code: BUDGET_SHARE, message };
  const delayed = `${message}, and takes the rest back after ${span(reclaimDelayMs)}`;
  return { count, code: BUDGET_RECLAIM_DELAY, message: delayed, endsAtMs };
}

/** Its share, and whatever is in nobody's, as far as others have given it up. */
export function allowanceOf(standing: Standing, position: Position, nowMs: number): Allowance {
  const { title, limits, unreported } = standing;
  const { uid, count, size, used } = position;
  if (isOverShare(standing, uid, count)) return reclaimed(standing, position, nowMs);
  const recorded = standing.entries.get(uid);
  const share = standing.shares.get(uid)?.count;
  const waiting = (allowed: number, cause: string): Allowance => ({
    count: allowed,
    code: BUDGET_WAITING,
    message: cause,
  });
  if (!recorded || share === undefined) return waiting(count, `${title} has yet to give it a share`);
  if (unreported > 0) return waiting(count, `${title} has yet to hear what all its members hold`);
  const due = Math.min(MAX_COUNT, share + fitting(size, standing.allocated, limits));
  const taken = forEachLimit(standing.used, (name, sum) => sum - amountOf(recorded.used, name) + amountOf(used, name));
  const reachable = count + fitting(size, taken, limits);
  if (reachable < due)
    return waiting(
      reachable,
      `${title} has room for ${figure(reachable)} until others have shrunk and their pods have gone`,
    );
  if (due < count || (due === share && recorded.wanted <= share))
    return waiting(Math.max(due, count), `${title} has yet to weigh its demand`);
  return { count: due, code: BUDGET_SHARE, message: `${title} gives it a share of ${figure(due)}` };
}

/** Lowers a count to the allowance, but not below `floor`. For Jobs, `existing` are those that the count comes on top of. */
export function budgetStep(
  count: number,
  allowance: Allowance | undefined,
  floor: number,
  existing = 0,
): Step | undefined {
  if (!allowance) return undefined;
  const to = Math.max(0, Math.max(allowance.count, floor) - existing);
  if (count <= to) return undefined;
  const { code, message, endsAtMs } = allowance;
  return { code, message, to, endsAtMs, values: { wanted: existing + count, allowed: allowance.count } };
}

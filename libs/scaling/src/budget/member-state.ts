// One policy under one budget: what it may have, and what the ledger must say of it.
import {
  allowanceOf,
  BUDGET_WAITING,
  isOverShare,
  NO_PODS,
  usageAt,
  type Allowance,
  type Footprint,
} from './allowance.ts';
import { amountOf, forEachLimit, overLimit, REPLICAS, rounded, type Amounts } from './amounts.ts';
import { afterEntry, afterObserving, heldAt, NOTHING_IN_FLIGHT, type InFlight } from './in-flight.ts';
import type { Holding } from './ledger.ts';
import type { Need } from './members.ts';
import type { Standing } from './standing.ts';

/** What is remembered between evaluations. Its times are by a monotonic clock. */
export interface MemberState {
  inFlight: InFlight;
  overSinceMs?: number | undefined;
}

export const NEW_MEMBER_STATE: MemberState = { inFlight: NOTHING_IN_FLIGHT };

/** A policy's workload as it is observed. */
export interface Workload {
  uid: string;
  count: number;
  /** For a Worker: the count of its StatefulSet, which follows a moment later. */
  passedOn?: number | undefined;
  /** Absent while no budget limits a resource. */
  pods?: (Footprint & { selector: string; stale: boolean }) | undefined;
  /** A controller makes its pods, so those of a count may appear after it has been lowered. */
  replicated: boolean;
  stale: boolean;
}

export interface Instant {
  wallMs: number;
  monotonicMs: number;
}

export function limitsResources({ limits }: { limits: Amounts }): boolean {
  return Object.keys(limits).some((resource) => resource !== REPLICAS);
}

const podsUnder = (standing: Standing, { pods }: Workload): Workload['pods'] =>
  limitsResources(standing) ? pods : undefined;

function usageOf(standing: Standing, workload: Workload, count: number): ReturnType<typeof usageAt> {
  return usageAt(standing, { uid: workload.uid, footprint: podsUnder(standing, workload) ?? NO_PODS }, count);
}

/** `current` is false while the ledger has yet to show the policy's own last change. */
export function memberStateAfter(
  state: MemberState,
  standing: Standing,
  workload: Workload & { current: boolean },
  now: Instant,
): MemberState {
  const { uid, count, passedOn, replicated, current } = workload;
  const known = current ? afterEntry(state.inFlight, standing.entries.get(uid), now) : state.inFlight;
  const present = replicated ? (podsUnder(standing, workload)?.present ?? passedOn) : undefined;
  return {
    inFlight: afterObserving(known, count, present, now.monotonicMs),
    overSinceMs: isOverShare(standing, uid, count) ? (state.overSinceMs ?? now.monotonicMs) : undefined,
  };
}

export function allowanceFor(
  { overSinceMs }: MemberState,
  standing: Standing,
  workload: Workload,
  now: Instant,
): Allowance {
  const { uid, count } = workload;
  const position = { uid, ...usageOf(standing, workload, count), overSinceMs };
  const found = allowanceOf(standing, position, now.monotonicMs);
  const allowance = { ...found, endsAtMs: found.endsAtMs && found.endsAtMs - now.monotonicMs + now.wallMs };
  const pods = podsUnder(standing, workload);
  if (pods?.stale && allowance.count > count)
    return { count, code: BUDGET_WAITING, message: `${standing.title} cannot tell what its pods request` };
  if (!pods || pods.size || allowance.count <= Math.max(count, 1)) return allowance;
  return {
    count: Math.max(count, 1),
    code: BUDGET_WAITING,
    message: `${standing.title} needs one pod, to see what it requests`,
  };
}

const UNRECORDED = { wanted: 0, count: 0, used: {} };

function greater(a: Amounts, b: Amounts): Amounts {
  return forEachLimit(a, (resource, amount) => Math.max(amount, amountOf(b, resource)));
}

/** The policy's entry as it should be: now, or with `growsTo`, before a write that adds replicas or Jobs. */
export function holdingOf(
  state: MemberState,
  standing: Standing,
  workload: Workload & { growsTo?: number | undefined },
  need: Need,
): Holding {
  const { uid, count, passedOn = 0, growsTo = count } = workload;
  const pods = podsUnder(standing, workload);
  const recorded = standing.entries.get(uid) ?? UNRECORDED;
  // Unknown is not zero: nothing is given up on a view that may be out of date.
  const kept = workload.stale || pods?.stale ? recorded : UNRECORDED;
  const held = usageOf(
    standing,
    workload,
    Math.max(heldAt(state.inFlight, count).count, passedOn, growsTo, kept.count),
  );
  const grown = forEachLimit(usageOf(standing, workload, count).used, (resource, amount) =>
    rounded(amount + (growsTo - count) * amountOf(held.size, resource)),
  );
  return {
    wanted: need.provisional ? Math.max(need.wanted, recorded.wanted) : need.wanted,
    minimum: need.minimum,
    ...held,
    used: greater(greater(held.used, grown), kept.used),
    ...(pods?.selector ? { pods: pods.selector } : {}),
  };
}

/** What a budget leaves of a policy's demand for the budgets after it, which then keep nothing that it cannot use. */
export function needBeyond(standing: Standing, uid: string, need: Need): Need {
  const share = standing.shares.get(uid)?.count ?? Infinity;
  const short = share < (standing.entries.get(uid)?.wanted ?? 0);
  return short ? { ...need, wanted: Math.max(need.minimum, Math.min(need.wanted, share)) } : need;
}

const sameAmounts = (a: Amounts, b: Amounts): boolean =>
  Object.keys(a).length === Object.keys(b).length &&
  Object.entries(a).every(([resource, amount]) => b[resource] === amount);

/** `minor` is a change of demand that stays above the share, and so moves no share. */
export function differenceOf({ entries, shares }: Standing, uid: string, holding: Holding): 'none' | 'minor' | 'major' {
  const old = entries.get(uid);
  if (!old || old.left) return 'major';
  const sameCounts = old.count === holding.count && old.minimum === holding.minimum && old.pods === holding.pods;
  if (!sameCounts || !sameAmounts(old.size, holding.size) || !sameAmounts(old.used, holding.used)) return 'major';
  if (old.wanted === holding.wanted) return 'none';
  return Math.min(old.wanted, holding.wanted) > (shares.get(uid)?.count ?? Infinity) ? 'minor' : 'major';
}

/** How long a minimum waits for others to make room, before it is met regardless. */
export const MINIMUM_PATIENCE_MS = 15_000;

/** Waiting makes no room where the minimums alone pass the limit. */
export function isOvercommitted({ minimums, limits }: Standing): boolean {
  return overLimit(minimums, limits).length > 0;
}

import type { Plain } from '@tideline/contracts';
import type { ShadowComparison } from '@tideline/contracts/views';

/** Compares what Tideline would have done for one object with what KEDA did. */
export interface Comparison {
  /** Takes in one decision: the count that there is, and the one that Tideline wants. */
  note(counts: { actual: number; wanted: number }, nowMs: number): void;
  view(nowMs: number): Plain<ShadowComparison> | undefined;
}

export interface ComparisonOptions {
  /** The count also falls by itself, as Jobs end. */
  growthOnly: boolean;
  /** KEDA changed the count. `leadMs` is how much sooner Tideline would have, if it would have. */
  onChange(leadMs: number | undefined): void;
}

interface WantedCount {
  wanted: number;
  sinceMs: number;
}

const MAX_WANTED_COUNTS = 64;

/** Since when Tideline has wanted, without a break, to go at least as far as the count now has. */
function foreseenSince(wantedCounts: readonly WantedCount[], from: number, to: number): number | undefined {
  const lastShort = wantedCounts.findLastIndex(({ wanted }) => (to > from ? wanted < to : wanted > to));
  return wantedCounts[lastShort + 1]?.sinceMs;
}

export function createComparison(options: ComparisonOptions): Comparison {
  let last: { actual: number; wanted: number; atMs: number } | undefined;
  // What was wanted since the two counts last agreed.
  let wantedCounts: WantedCount[] = [];
  let differsSinceMs: number | undefined;
  let lastLeadMs: number | undefined;
  const totals = { sinceMs: 0, changes: 0, sooner: 0, leadMs: 0, differedMs: 0 };

  function countChange(from: number, to: number, nowMs: number): void {
    if (to === from || (to < from && options.growthOnly)) return;
    const sinceMs = foreseenSince(wantedCounts, from, to);
    const leadMs = sinceMs === undefined ? undefined : nowMs - sinceMs;
    totals.changes++;
    if (leadMs !== undefined) {
      totals.sooner++;
      totals.leadMs += leadMs;
      lastLeadMs = leadMs;
    }
    options.onChange(leadMs);
  }

  const differedMs = (nowMs: number): number =>
    totals.differedMs + (last && differsSinceMs !== undefined ? nowMs - last.atMs : 0);

  return {
    note({ actual, wanted }, nowMs) {
      if (last) countChange(last.actual, actual, nowMs);
      else totals.sinceMs = nowMs;
      totals.differedMs = differedMs(nowMs);
      last = { actual, wanted, atMs: nowMs };
      differsSinceMs = actual === wanted ? undefined : (differsSinceMs ?? nowMs);
      if (actual === wanted) wantedCounts = [];
      else if (wantedCounts.at(-1)?.wanted !== wanted)
        wantedCounts = [...wantedCounts.slice(1 - MAX_WANTED_COUNTS), { wanted, sinceMs: nowMs }];
    },
    view: (nowMs) =>
      last && {
        kedaCount: last.actual,
        tidelineCount: last.wanted,
        differsSinceMs,
        comparedSinceMs: totals.sinceMs,
        kedaChanges: totals.changes,
        soonerChanges: totals.sooner,
        lastLeadMs,
        meanLeadMs: totals.sooner > 0 ? totals.leadMs / totals.sooner : undefined,
        differedForMs: differedMs(nowMs),
      },
  };
}

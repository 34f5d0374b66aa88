import type { Plain } from '@tideline/contracts';
import type { Reason } from '@tideline/contracts/evaluation';
import { sooner } from './deadline.ts';

/** A reason that sets the count. Its `endsAtMs` becomes a deadline. */
export type Step = Plain<Reason> & { to: number };

/** A count on its way through the stages of a decision. */
export interface Tally {
  count: number;
  /** The code of the last step. */
  settledBy: string;
  reasons: Plain<Reason>[];
  askAgainAtMs: number | undefined;
  nowMs: number;
}

export function askAgainAt(tally: Tally, atMs: number | undefined): void {
  tally.askAgainAtMs = sooner(tally.askAgainAtMs, atMs, tally.nowMs);
}

/** Takes a stage's step, if it has one. */
export function take(tally: Tally, step: Step | undefined): void {
  if (!step) return;
  step.from = tally.count;
  tally.reasons.push(step);
  askAgainAt(tally, step.endsAtMs);
  tally.settledBy = step.code;
  tally.count = step.to;
}

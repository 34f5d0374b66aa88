import type { Plain } from '@tideline/contracts';
import type { Reason } from '@tideline/contracts/evaluation';

/** What every decision function returns: `(question, nowMs) => Verdict`. A bad question throws InvalidField. */
export interface Verdict<Answer> {
  answer: Plain<Answer>;
  reasons: Plain<Reason>[];
  /** The earliest time at which the same question could get another answer. */
  askAgainAtMs?: number | undefined;
}

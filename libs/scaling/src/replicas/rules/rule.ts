import { ROUNDING_SLACK } from '../../basics/counts.ts';
import { percent } from '../../basics/wording.ts';
import type { Evidence, Sample } from '../../signals/index.ts';
import { unreserved, type Situation } from '../situation.ts';

/** What a rule asks for, before reservations. Its reason reads "<signal> <finding>: <replicas>". */
export interface Proposal {
  code: string;
  finding: string;
  replicas: number;
  values: Record<string, number>;
}

export type Rule = (evidence: Evidence, sample: Sample, situation: Situation) => Proposal;

/** `ratio` is the load over its target. */
export function isTolerated(ratio: number, { settings }: Situation): boolean {
  return ratio >= 1 - settings.downTolerance - ROUNDING_SLACK && ratio <= 1 + settings.upTolerance + ROUNDING_SLACK;
}

/** Keeps the count in place of a proposal whose load is close enough to its target. */
export function tolerate(proposal: Proposal, ratio: number, situation: Situation): Proposal {
  const replicas = unreserved(situation);
  if (proposal.replicas === replicas || !isTolerated(ratio, situation)) return proposal;
  const tolerance = ratio > 1 ? situation.settings.upTolerance : situation.settings.downTolerance;
  const finding = `${proposal.finding}, within the tolerance of ${percent(tolerance)}`;
  return { code: 'WithinTolerance', finding, replicas, values: { ...proposal.values, tolerance } };
}

// How far each signal's value may move before the answer changes, and how long it stands while none moves. That spares
// the questions about mere noise, and about nothing at all.
import type { Plain } from '@tideline/contracts';
import type { Leeway } from '@tideline/contracts/replicas';
import { roleOf, targetOf, type Assessment, type Evidence, type Sample } from '../signals/index.ts';
import { unreserved, type Situation } from './situation.ts';

type Range = [above: number, below: number];

// Far more than the slack that rounding and tolerances allow themselves.
const MARGIN = 1e-9;
/** A safety net, for a change that nothing announces. */
export const LONGEST_STAND_MS = 300_000;

/** Whether only the latest value counts. The others learn from each one, or keep it. */
function isMemoryless({ signal }: Sample, { pods, leavingShare }: Evidence): boolean {
  const remembered = signal.maxWait ?? signal.capacity ?? signal.forecast ?? signal.cacheForMs;
  return !remembered && !pods && !leavingShare && signal.busyShare === undefined;
}

/** The value that each replica stands for, where the rule comes down to a division. */
function shareOf({ signal, basis, settling }: Sample, evidence: Evidence, current: number): number | undefined {
  if (signal.targetValue === undefined) return targetOf(signal, evidence);
  const allReady = !settling && basis && basis.readyReplicas - basis.reserved === current && current > 0;
  return allReady ? signal.targetValue / current : undefined;
}

/** The quotients that ask for `proposal`: those that round to it, with the tolerance going to the current count. */
function quotientsFor(proposal: number, { signal }: Sample, situation: Situation): Range {
  const { downTolerance, upTolerance } = situation.settings;
  const current = unreserved(situation);
  const above = signal.rounding === 'Down' && signal.targetValue === undefined ? proposal : proposal - 1;
  const [below, least, most] = [above + 1, current * (1 - downTolerance), current * (1 + upTolerance)];
  if (proposal === current) return [Math.min(above, least), Math.max(below, most)];
  return proposal > current ? [Math.max(above, most), below] : [above, Math.min(below, least)];
}

function leewayOfSignal({ sample, proposal }: Assessment, situation: Situation): Plain<Leeway> | undefined {
  const { signal, evidence } = sample;
  if (!evidence || proposal === undefined || roleOf(signal) !== 'Demand' || !isMemoryless(sample, evidence))
    return undefined;
  const share = shareOf(sample, evidence, unreserved(situation));
  if (share === undefined) return undefined;
  const [low, high] = quotientsFor(proposal, sample, situation);
  const { activationThreshold: threshold = 0 } = signal;
  const [floor, ceiling] = evidence.value > threshold ? [threshold, Infinity] : [0, threshold];
  const above = Math.max(floor, low * share * (1 + MARGIN));
  const below = Math.min(ceiling, high * share * (1 - MARGIN));
  return above < below ? { signal: signal.name, above, below } : undefined;
}

/** For an answer that keeps the count. `reserved` is the part of it that the next question will take as reserved. */
export function leewayOf(assessments: readonly Assessment[], reserved: number, situation: Situation): Plain<Leeway>[] {
  const { policy, observation, workload } = situation;
  const hasFormula = policy.signals.some(({ formula }) => formula !== undefined);
  if (hasFormula || observation.leaving || reserved !== workload.reserved) return [];
  return assessments.flatMap((assessment) => leewayOfSignal(assessment, situation) ?? []);
}

function isSettled({ sample, askAgainAtMs }: Assessment): boolean {
  const { signal, evidence, settling, basis } = sample;
  if (!evidence || signal.formula !== undefined || !isMemoryless(sample, evidence)) return false;
  return askAgainAtMs === undefined && !settling && basis?.leftAtMs === undefined;
}

/** For an answer that keeps the count. `deadlineMs` is its first deadline apart from those of the signals. */
export function standsUntil(
  assessments: readonly Assessment[],
  deadlineMs: number | undefined,
  { observation: { leaving, pipeline, gateway, budget, stale }, past, nowMs }: Situation,
): number | undefined {
  // A change that leaves a rate limit's period has no deadline unless it moves the count, but may change the reasons.
  if (past.changes.length > 0) return undefined;
  const dependsOnOthers = stale || [leaving, pipeline, gateway, budget].some((part) => part !== undefined);
  if (dependsOnOthers || assessments.length === 0 || !assessments.every(isSettled)) return undefined;
  return Math.min(deadlineMs ?? Infinity, nowMs + LONGEST_STAND_MS);
}

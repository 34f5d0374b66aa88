// How far each signal's value may move before the answer changes, which spares the questions about mere noise.
import type { Plain } from '@tideline/contracts';
import type { Leeway } from '@tideline/contracts/replicas';
import { roleOf, targetOf, type Assessment, type Evidence, type Sample } from '../signals/index.ts';
import { unreserved, type Situation } from './situation.ts';

type Range = [above: number, below: number];

// Far more than the slack that rounding and tolerances allow themselves.
const MARGIN = 1e-9;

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

import type { Plain } from '@tideline/contracts';
import type { SignalPolicy } from '@tideline/contracts/policy';
import { sooner } from '../basics/deadline.ts';
import { formulaCompiler, type Formula } from '../formula/index.ts';
import { withBasis } from './basis.ts';
import { troubled } from './outage.ts';
import { intervalOf, isUnknown, roleOf, type Evidence, type Sample, type Sampling } from './sample.ts';

function inheritTrouble(signal: Plain<SignalPolicy>, inputs: Sample[], { fallback }: Sampling): Sample | undefined {
  const takesNull = fallback?.behavior === 'Formula';
  const culprit = inputs.find(({ health }) => health === 'Fallback' && !takesNull) ?? inputs.find(isUnknown);
  if (!culprit) return undefined;
  const trouble = { reason: 'InputUnknown', message: `needs ${culprit.signal.name}, which has no value` };
  return { signal, health: culprit.health, trouble };
}

/** A sample that has everything but its value. It is as old as its oldest input. */
function outline(
  signal: Plain<SignalPolicy>,
  formula: Formula,
  inputs: Sample[],
  sampling: Sampling,
): Sample & { evidence: Evidence } {
  const { nowMs, workload } = sampling;
  const readAtMs = Math.min(nowMs, ...inputs.map(({ evidence }) => evidence?.readAtMs ?? nowMs));
  const evidence = { signal: signal.name, value: 0, readAtMs };
  const sample: Sample = { signal, health: 'Healthy', evidence };
  const buildsOnCount = formula.usesReplicas || (signal.targetValue ?? signal.busyShare) !== undefined;
  return { ...(workload && buildsOnCount ? withBasis(sample, workload, sampling) : sample), evidence };
}

function withResult(sample: ReturnType<typeof outline>, result: number | null | Error, sampling: Sampling): Sample {
  const { signal } = sample;
  if (result === null) {
    const trouble = { reason: 'NullResult', message: 'has a formula that gave null' };
    return sampling.fallback ? { signal, health: 'Fallback', trouble } : troubled(signal, trouble, sampling);
  }
  if (result instanceof Error || !Number.isFinite(result)) {
    const cause = result instanceof Error ? result.message : 'its result is not finite, as after a division by zero';
    return troubled(signal, { reason: 'FormulaFailed', message: `has a formula that failed: ${cause}` }, sampling);
  }
  return {
    ...sample,
    evidence: { ...sample.evidence, value: roleOf(signal) === 'Input' ? result : Math.max(0, result) },
  };
}

/** The sample of a signal that is computed from others, which have been sampled already. */
export function sampleFormula(signal: Plain<SignalPolicy>, others: readonly Sample[], sampling: Sampling): Sample {
  const { nowMs, openSchedules } = sampling;
  const formula = formulaCompiler()(signal.formula ?? '');
  const inputs = others.filter((other) => formula.signals.includes(other.signal.name));
  const inherited = inheritTrouble(signal, inputs, sampling);
  if (inherited) return inherited;

  const sample = outline(signal, formula, inputs, sampling);
  const { replicas = 0, readyReplicas = 0, reserved = 0 } = sample.basis ?? {};
  const result = formula.evaluate({
    signals: new Map(
      inputs.map((input) => [input.signal.name, input.health === 'Asleep' ? 0 : (input.evidence?.value ?? null)]),
    ),
    schedules: new Map(formula.schedules.map((name) => [name, openSchedules.includes(name)])),
    // Reservations are added to the result, so they must not be in it already.
    replicas: replicas - reserved,
    readyReplicas: Math.max(0, readyReplicas - reserved),
    nowMs,
  });
  const computed = withResult(sample, result, sampling);
  if (!formula.usesTime) return computed;
  const tickMs = (Math.floor(nowMs / intervalOf(signal)) + 1) * intervalOf(signal);
  return { ...computed, askAgainAtMs: sooner(computed.askAgainAtMs, tickMs, nowMs) };
}

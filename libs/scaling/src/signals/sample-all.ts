import type { Plain } from '@tideline/contracts';
import type { SignalPolicy } from '@tideline/contracts/policy';
import { sampleFormula } from './formula-sample.ts';
import type { Sample, Sampling } from './sample.ts';
import { sampleSource } from './source-sample.ts';

/** One sample for each signal, in the policy's order. */
export function sampleSignals(signals: readonly Plain<SignalPolicy>[], sampling: Sampling): Sample[] {
  const samples: Sample[] = [];
  for (const signal of signals) if (signal.formula === undefined) samples.push(sampleSource(signal, sampling));
  if (samples.length === signals.length) return samples;
  for (const [index, signal] of signals.entries()) {
    if (signal.formula !== undefined) samples.splice(index, 0, sampleFormula(signal, samples, sampling));
  }
  return samples;
}

import type { Plain } from '@tideline/contracts';
import type { CachedReading, SignalCheckpoint, SignalPolicy } from '@tideline/contracts/policy';
import { named, type Sampling } from './sample.ts';

/** Saving a shorter cache would cost a steady workload more API writes than it spares reads. */
export const SHORTEST_SAVED_CACHE_MS = 60_000;

function ifCurrent(signal: Plain<SignalPolicy>, cached: Plain<CachedReading> | undefined): typeof cached {
  return signal.cacheForMs && cached?.fingerprint === (signal.fingerprint ?? '') ? cached : undefined;
}

/** The signal's cached reading, expired or not, unless its settings have changed since. */
export function cacheOf(
  signal: Plain<SignalPolicy>,
  { states, checkpoints }: Sampling,
): Plain<CachedReading> | undefined {
  if (!signal.cacheForMs) return undefined;
  return ifCurrent(signal, (named(states, signal.name) ?? named(checkpoints, signal.name))?.cached);
}

export function expiryOf(signal: Plain<SignalPolicy>, cached: Plain<CachedReading> | undefined): number | undefined {
  return cached?.reading && cached.reading.readAtMs + (signal.cacheForMs ?? 0);
}

/** Until when a checkpoint spares the signal a read. The time may have passed. */
export function cachedUntilMs(
  signal: Plain<SignalPolicy>,
  checkpoint: { signals: readonly Plain<SignalCheckpoint>[] } | undefined,
): number | undefined {
  return expiryOf(signal, ifCurrent(signal, named(checkpoint?.signals ?? [], signal.name)?.cached));
}

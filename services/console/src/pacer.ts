import { RpcError } from '@tideline/rpc';
import { sleep, type Clock } from '@tideline/timing';

export interface Pace {
  perSecond: number;
  /** How many turns are given at once after a quiet time. */
  burst: number;
}

/** Resolves when it is the caller's turn. Rejects at once if that is further off than its patience. */
export type TakeTurn = (patienceMs: number) => Promise<void>;

/** Gives turns in the order they were asked for, at a steady rate however many ask. */
export function createPacer(clock: Clock, { perSecond, burst }: Pace): TakeTurn {
  const gapMs = 1000 / perSecond;
  let nextAtMs = -Infinity;

  return async (patienceMs) => {
    const nowMs = clock.monotonic();
    const turnAtMs = Math.max(nextAtMs, nowMs - (burst - 1) * gapMs);
    if (turnAtMs - nowMs > patienceMs) throw new RpcError('ResourceExhausted', 'the console has too many viewers');
    nextAtMs = turnAtMs + gapMs;
    if (turnAtMs > nowMs) await sleep(clock, turnAtMs - nowMs);
  };
}

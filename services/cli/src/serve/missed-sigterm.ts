import { existsSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';

const STATUS = '/proc/self/status';

/**
 * Whether a SIGTERM came while the program was loading. A container's first process survives one that it has no
 * listener for, and the kubelet sends no second. Node's own one-shot handler is gone afterwards, which shows here.
 * Call it before listening for the signal.
 */
export function missedSigterm(): boolean {
  if (process.pid !== 1 || !existsSync(STATUS)) return false;
  const caught = /^SigCgt:\s*([\da-f]+)$/m.exec(readFileSync(STATUS, 'utf8'))?.[1];
  if (!caught || BigInt(`0x${caught}`) === 0n) return false;
  return ((BigInt(`0x${caught}`) >> BigInt(constants.signals.SIGTERM - 1)) & 1n) === 0n;
}

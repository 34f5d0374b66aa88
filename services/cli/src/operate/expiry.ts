// The flags --for and --until, which say how long something lasts.
import { parseDuration } from '@tideline/api/schema';
import { UsageError } from '../context.ts';

export interface ExpiryFlags {
  for?: string;
  until?: string;
}

const LONGEST_MS = 366 * 86_400_000;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:\d\d)$/;

export function durationMsOf(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new UsageError(`--for: ${(error as Error).message}`);
  }
}

export function expiryOf(flags: ExpiryFlags, nowMs: number): number {
  if (flags.until !== undefined && !TIME.test(flags.until))
    throw new UsageError('--until: write a time with its zone, such as 2027-01-01T10:00:00Z');
  if ((flags.for ?? flags.until) === undefined) throw new UsageError('say how long, with --for 30m or --until TIME');
  const atMs = flags.for === undefined ? Date.parse(flags.until ?? '') : nowMs + durationMsOf(flags.for);
  if (atMs > nowMs && atMs <= nowMs + LONGEST_MS) return atMs;
  throw new UsageError(`${flags.for === undefined ? '--until' : '--for'}: it must end within the next 366 days`);
}

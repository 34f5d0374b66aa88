import type { Plain } from '@tideline/contracts';
import type { CronWindow } from '@tideline/contracts/policy';
import { Cron } from 'croner';
import { memoize } from '../basics/memo.ts';
import type { WallClock } from './wall-clock.ts';

/** Whether a window is open, and the instant at which that may next change. */
export interface Phase {
  open: boolean;
  endsAtMs: number;
}

/** Croner serves as a calendar without zones; the wall clock deals with those. Throws for a bad expression. */
export const calendarOf = memoize(1024, (expression): Cron => {
  if (expression.trim().split(/\s+/).length !== 5 || expression.includes(':')) {
    throw new RangeError('write five fields: minute, hour, day, month and weekday');
  }
  const calendar = new Cron(expression.trim().replaceAll('?', '*'), { utcOffset: 0 });
  if (!calendar.nextRun(new Date(0))) throw new RangeError('no date matches it');
  return calendar;
});

function nextMatch(expression: string, wallMs: number): number {
  return calendarOf(expression).nextRun(new Date(wallMs))?.getTime() ?? Infinity;
}

/** The window is open exactly when its next end comes no later than its next start. */
export function cronPhase({ start, end }: Plain<CronWindow>, clock: WallClock, nowMs: number): Phase {
  const wallMs = clock.wallAt(nowMs);
  const [startMs, endMs] = [nextMatch(start, wallMs), nextMatch(end, wallMs)];
  const edgeMs = Math.min(startMs, endMs);
  if (edgeMs === Infinity) return { open: false, endsAtMs: Infinity };
  return { open: endMs <= startMs, endsAtMs: clock.instantOf(edgeMs) };
}

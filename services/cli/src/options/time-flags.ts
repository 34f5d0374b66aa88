import { InvalidArgumentError, type Option } from 'commander';
import { UsageError } from '../context.ts';
import { flag } from './flags.ts';

export interface PeriodFlags {
  since: string;
  until?: string | undefined;
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const TIME_OF_DAY = /^(\d{1,2}):([0-5]\d)(?::([0-5]\d))?$/;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[-+]\d\d:?\d\d)?)?$/i;

/** Unlike a policy's durations, these also come in days and weeks. */
function spanMsOf(text: string): number | undefined {
  if (!/^(\d{1,6}(\.\d{1,3})?[smhdw])+$/i.test(text)) return undefined;
  const parts = [...text.toLowerCase().matchAll(/([\d.]+)(\D)/g)];
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}

function lastTimeOfDay(text: string, nowMs: number): number | undefined {
  const [, hours, minutes, seconds = 0] = TIME_OF_DAY.exec(text) ?? [];
  if (!(Number(hours) < 24)) return undefined;
  const at = new Date(nowMs);
  if (at.setHours(Number(hours), Number(minutes), Number(seconds), 0) > nowMs) at.setDate(at.getDate() - 1);
  return at.getTime();
}

function dateOf(text: string): number | undefined {
  const [, day, time = '00:00', offset = ''] = DATE.exec(text) ?? [];
  // JavaScript would read the 30th of February as a day of March.
  if (day === undefined || !(new Date(day).getUTCDate() === Number(day.slice(-2)))) return undefined;
  return Date.parse(`${day}T${time}${offset.toUpperCase()}`) || undefined;
}

/** Reads how long ago, the last time that the clock showed, or a date. Without an offset it is local time. */
export function instantOf(flagName: string, given: string, nowMs: number): number {
  const text = given.trim();
  const agoMs = text === 'now' ? 0 : spanMsOf(text.replace(/^-| ago$/g, ''));
  const atMs = agoMs === undefined ? (lastTimeOfDay(text, nowMs) ?? dateOf(text)) : nowMs - agoMs;
  if (atMs !== undefined) return Math.max(0, atMs);
  throw new UsageError(
    `${flagName}: write how long ago (90m, 7d), a time (03:00) or a date (2027-01-04T03:00Z), not "${given}"`,
  );
}

const isSameDay = (aMs: number, bMs: number): boolean => new Date(aMs).toDateString() === new Date(bMs).toDateString();

export function periodOf({ since, until = 'now' }: PeriodFlags, nowMs: number): { startAtMs: number; endAtMs: number } {
  const startAtMs = instantOf('--since', since, nowMs);
  const untilMs = instantOf('--until', until, nowMs);
  // At 03:00, the end of "02:30 to 03:30" is still to come, and not that of yesterday.
  const isToCome = untilMs < startAtMs && TIME_OF_DAY.test(until.trim()) && !isSameDay(untilMs, nowMs);
  const endAtMs = isToCome ? nowMs : Math.min(nowMs, untilMs);
  if (startAtMs >= endAtMs) throw new UsageError('--since must lie in the past, and before --until');
  return { startAtMs, endAtMs };
}

export function periodFlags(since: string): Option[] {
  return [
    flag('--since <time>', 'how long ago, such as 90m or 7d; a time such as 03:00; or a date').default(since),
    flag('--until <time>', 'the same, for the end (default: now)'),
  ];
}

export function spanFlag(flags: string, description: string, byDefault: string): Option {
  const parse = (text: string): number => {
    const spanMs = spanMsOf(text);
    if (spanMs) return spanMs;
    throw new InvalidArgumentError('Write a duration such as 36h or 30d.');
  };
  return flag(flags, description).default(parse(byDefault), byDefault).argParser(parse);
}

export type DateOrder = 'dmy' | 'mdy';

/** A time as written: what the clock showed, and its offset from UTC if the text gives one. */
export interface WrittenTime {
  wallMs: number;
  offsetMs: number | undefined;
}

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /;
const CLOCK =
  /(?:^|,? |t|_)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?(z|utc|gmt)? ?(?:([+-])(\d\d):?(\d\d)?)?(?: utc)?$/;
const COMPACT = /^((?:19|20)\d\d)(\d\d)(\d\d)(?:[t ]?(\d\d)(\d\d)(\d\d)?(z)?)?$/;
const DATE = /^(\d{1,4}|[a-z]{3,9})([-/. ])[ ]?(\d{1,2}|[a-z]{3,9})[-/., ] ?(\d{1,4})$/;

function monthOf(text: string): number {
  return /^\d/.test(text) ? Number(text) : MONTHS.indexOf(text.slice(0, 3)) + 1;
}

function dayMs(year: string, month: string, day: string): number {
  if (year.length !== 2 && year.length !== 4) return NaN;
  const century = Number(year) < 70 ? 2000 : 1900;
  const date = new Date(Date.UTC(Number(year) + (year.length === 2 ? century : 0), monthOf(month) - 1, Number(day)));
  return date.getUTCMonth() + 1 === monthOf(month) && date.getUTCDate() === Number(day) ? date.getTime() : NaN;
}

function dateMs(text: string, order: DateOrder): number {
  const [, first = '', separator, second = '', third = ''] = DATE.exec(text) ?? [];
  if (/^\d{4}$/.test(first)) return dayMs(first, second, third);
  const dayFirst = /^[a-z]/.test(second) || (/^\d/.test(first) && (separator === '.' || order === 'dmy'));
  return dayFirst ? dayMs(third, second, first) : dayMs(third, first, second);
}

function clockMs([, hours, minutes, seconds = '0', half]: RegExpExecArray): number {
  const [hour, minute, second] = [Number(hours), Number(minutes), Number(seconds.replace(',', '.'))];
  if (hour > (half ? 12 : 24) || minute > 59 || second >= 61) return NaN;
  const hourOfDay = half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour;
  return Math.round(((hourOfDay * 60 + minute) * 60 + second) * 1000);
}

function offsetOf([, , , , , utc, sign, hours, minutes = '0']: RegExpExecArray): number | undefined {
  if (sign) return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  return utc ? 0 : undefined;
}

function spelledOut(text: string): string {
  const [, year, month = '', day = '', hour = '00', minute = '00', second = '00', utc = ''] = COMPACT.exec(text) ?? [];
  // Ten digits are an epoch time, and have no such match.
  return year ? `${year}-${month}-${day} ${hour}:${minute}:${second}${utc}` : text.replace(WEEKDAY, '');
}

/** Reads a date with or without a time of day. */
export function parseDateTime(cell: string, order: DateOrder): WrittenTime | undefined {
  if (cell.length > 64) return undefined;
  const text = spelledOut(cell.toLowerCase().replace(/\s+/g, ' '));
  const clock = CLOCK.exec(text);
  const wallMs = clock ? dateMs(text.slice(0, clock.index), order) + clockMs(clock) : dateMs(text, order);
  return Number.isNaN(wallMs) ? undefined : { wallMs, offsetMs: clock ? offsetOf(clock) : undefined };
}

export function isDateTime(cell: string): boolean {
  return (parseDateTime(cell, 'dmy') ?? parseDateTime(cell, 'mdy')) !== undefined;
}

export function isTimeOfDay(cell: string): boolean {
  return cell.length <= 64 && CLOCK.exec(cell.toLowerCase().replace(/\s+/g, ' '))?.index === 0;
}

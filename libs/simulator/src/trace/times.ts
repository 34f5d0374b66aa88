import { InputError, quote } from '../input-error.ts';
import { parseNumbers, type Cell, type DecimalMark } from './numbers.ts';
import { isDateTime, parseDateTime, type DateOrder, type WrittenTime } from './time-text.ts';
import { createZoneResolver, DAY_MS } from './time-zone.ts';

/** Spreadsheets count days from the end of 1899. */
const SERIAL_OF_1970 = 25_569;
const SERIAL_OF_2100 = 73_051;

export interface TimeOptions {
  /** For times that name no offset. Default UTC. */
  timeZone?: string | undefined;
  dateOrder?: DateOrder | undefined;
  decimal?: DecimalMark | undefined;
}

function notATime({ text, line }: Cell): InputError {
  return new InputError(`${quote(text)} is not a time; write one such as 2027-01-31T10:00:00Z, or epoch seconds`, line);
}

/** Seconds, milliseconds, microseconds or nanoseconds since the epoch, or a spreadsheet's days. */
function fromNumbers(cells: Cell[], decimal: DecimalMark | undefined): WrittenTime[] {
  const numbers = parseNumbers(cells, { decimal, likelyDecimal: '.', reject: notATime });
  const [first = 0, second = 0] = numbers;
  if (first > SERIAL_OF_1970 && first < SERIAL_OF_2100 && Math.abs(second - first) < 1) {
    return numbers.map((days) => ({
      wallMs: Math.round(((days - SERIAL_OF_1970) * DAY_MS) / 1000) * 1000,
      offsetMs: undefined,
    }));
  }
  const unitsInASecond = [1, 1e3, 1e6].find((units) => first / units < 1e11) ?? 1e9;
  return numbers.map((count) => ({ wallMs: Math.round((count / unitsInASecond) * 1000), offsetMs: 0 }));
}

function spanOf(times: (WrittenTime | undefined)[]): number {
  let spanMs = 0;
  for (const [index, time] of times.entries()) {
    if (!time) return Infinity;
    spanMs += Math.abs(time.wallMs - (times[index - 1] ?? time).wallMs);
  }
  return spanMs;
}

/** 01/02 and 02/02 are a day apart in one order and a month in the other. Rows of a trace are close together. */
function fromDates(cells: Cell[], order: DateOrder | undefined): WrittenTime[] {
  const read = (dateOrder: DateOrder): (WrittenTime | undefined)[] =>
    cells.map(({ text }) => parseDateTime(text, dateOrder));
  let times = read(order ?? 'dmy');
  if (!order && !/^\d{4}/.test(cells[0]?.text ?? '')) {
    const other = read('mdy');
    const readsFurther = !other.includes(undefined) || other.indexOf(undefined) > times.indexOf(undefined);
    if (times.includes(undefined) ? readsFurther : spanOf(other) < spanOf(times)) times = other;
  }
  return cells.map((cell, index) => {
    const time = times[index];
    if (!time) throw notATime(cell);
    return time;
  });
}

function toInstants(times: WrittenTime[], cells: Cell[], timeZone: string): number[] {
  const resolve = timeZone === 'UTC' ? (wallMs: number): number[] => [wallMs] : createZoneResolver(timeZone);
  const seen = new Set<number>();
  const newestFirst = (times[0]?.wallMs ?? 0) > (times.at(-1)?.wallMs ?? 0);
  return times.map(({ wallMs, offsetMs }, index) => {
    if (offsetMs !== undefined) return wallMs - offsetMs;
    // When clocks go back, an hour is written twice.
    const candidates = newestFirst ? resolve(wallMs).reverse() : resolve(wallMs);
    const atMs = candidates.find((candidate) => !seen.has(candidate)) ?? candidates[0];
    const { text = '', line } = cells[index] ?? {};
    if (atMs === undefined) throw new InputError(`clocks in ${timeZone} skip ${quote(text)}; check --time-zone`, line);
    if (candidates.length > 1) seen.add(atMs);
    return atMs;
  });
}

/** Reads a column of times, in milliseconds since the epoch. */
export function parseTimes(cells: Cell[], { timeZone = 'UTC', dateOrder, decimal }: TimeOptions): number[] {
  const dated = cells.slice(0, 3).every(({ text }) => /^[\d.,]+$/.test(text))
    ? cells.slice(0, 3).every(({ text }) => isDateTime(text))
    : cells.slice(0, 3).some(({ text }) => isDateTime(text));
  const times = dated ? fromDates(cells, dateOrder) : fromNumbers(cells, decimal);
  const outOfRange = cells[times.findIndex(({ wallMs }) => !(Math.abs(wallMs) < 1e14))];
  if (outOfRange) throw notATime(outOfRange);
  return toInstants(times, cells, timeZone);
}

import { decodeText } from '../decode.ts';
import { InputError, quote } from '../input-error.ts';
import { isMissing, pickColumns, type Columns } from './columns.ts';
import { parseNumbers, type Cell, type DecimalMark } from './numbers.ts';
import { readPrometheusJson } from './prometheus-json.ts';
import { readTable } from './table.ts';
import { parseTimes, type TimeOptions } from './times.ts';

export const MAX_TRACE_BYTES = 64 * 1024 * 1024;
const MOST_ARRIVALS = 1e15;

export interface TraceOptions extends TimeOptions {
  /** The name or number of the column of arrivals. */
  column?: string | undefined;
  /** Whether a value is the arrivals in its row (the default), arrivals a second, or a running total. */
  values?: 'count' | 'rate' | 'total' | undefined;
  /** Whether nothing arrived in a gap (the default), or the row before it went on. */
  gaps?: 'zero' | 'hold' | undefined;
}

/** A stretch of time with a steady arrival rate. Between spans nothing arrives. */
export interface Span {
  fromAtMs: number;
  toAtMs: number;
  perSecond: number;
}

export interface Trace {
  spans: Span[];
  /** What was assumed while reading, for the user to check. */
  notes: string[];
}

interface Point {
  atMs: number;
  value: number;
  time: Cell;
}

/** A gap is anything longer than this many usual steps. Less is jitter. */
const GAP_STEPS = 1.5;

function notArrivals({ text, line }: Cell): InputError {
  return new InputError(`${quote(text)} is not a number of arrivals; write one from 0 up, such as 120 or 0.5`, line);
}

function readColumns(text: string, column: string | undefined): Columns & { likelyDecimal: DecimalMark | undefined } {
  if (/^\s*(\{\s*"|\[\s*[{\]])/.test(text)) return { ...readPrometheusJson(text), likelyDecimal: '.' };
  const { rows, separator } = readTable(text);
  return { ...pickColumns(rows, column), likelyDecimal: separator === ',' ? '.' : undefined };
}

function readPoints(text: string, options: TraceOptions): { points: Point[]; notes: string[] } {
  const { times, values, notes, likelyDecimal } = readColumns(text, options.column);
  const instants = parseTimes(times, options);
  const known = values.flatMap((cell, index) => (isMissing(cell.text) ? [] : { cell, index }));
  const blank = values.find(({ text }) => isMissing(text));
  if (blank?.line) notes.push(`rows without a value count as missing; the first is line ${String(blank.line)}`);
  const cells = known.map(({ cell }) => cell);
  const numbers = parseNumbers(cells, { decimal: options.decimal, likelyDecimal, reject: notArrivals });
  const points = known.map(({ cell, index }, position) => {
    const value = numbers[position] ?? 0;
    if (value < 0 || value > MOST_ARRIVALS) throw notArrivals(cell);
    return { atMs: instants[index] ?? 0, value, time: times[index] ?? cell };
  });
  return { points: points.sort((a, b) => a.atMs - b.atMs), notes };
}

function usualStepMs(points: Point[]): number {
  if (points.length < 2)
    throw new InputError('a trace needs two rows with a value at least, to show how long a row lasts');
  const steps = points.slice(1).map(({ atMs, time }, index) => {
    const before = points[index];
    if (atMs !== before?.atMs) return atMs - (before?.atMs ?? 0);
    const where = before.time.line === undefined ? 'twice' : `on line ${String(before.time.line)} too`;
    const fix = 'keep one row for each time or, if clocks went back, pass --time-zone';
    throw new InputError(`${quote(time.text)} is ${where}; ${fix}`, time.line);
  });
  // A low quantile, since a sparse trace may have more gaps than steps. The very shortest may be jitter.
  const sorted = Float64Array.from(steps).sort();
  const short = sorted[Math.floor(sorted.length / 10)] ?? 0;
  const regular = sorted.filter((step) => step < short * GAP_STEPS);
  return regular[Math.floor(regular.length / 2)] ?? short;
}

/** A total that falls was reset, and has counted up from zero. */
function spansOfTotals(points: Point[]): Span[] {
  return points.slice(1).map(({ atMs, value }, index) => {
    const { atMs: fromAtMs = 0, value: before = 0 } = points[index] ?? {};
    return {
      fromAtMs,
      toAtMs: atMs,
      perSecond: ((value < before ? value : value - before) * 1000) / (atMs - fromAtMs),
    };
  });
}

function spansOfRows(points: Point[], stepMs: number, { values, gaps }: TraceOptions): Trace {
  const beforeGaps: Point[] = [];
  const spans = points.map((point, index) => {
    const { atMs: fromAtMs, value } = point;
    const untilNextMs = (points[index + 1]?.atMs ?? fromAtMs + stepMs) - fromAtMs;
    const lengthMs = untilNextMs > stepMs * GAP_STEPS ? stepMs : untilNextMs;
    if (lengthMs < untilNextMs) beforeGaps.push(point);
    const perSecond = values === 'rate' ? value : (value * 1000) / lengthMs;
    return { fromAtMs, toAtMs: fromAtMs + (gaps === 'hold' ? untilNextMs : lengthMs), perSecond };
  });
  const first = beforeGaps[0]?.time;
  if (!first || gaps) return { spans, notes: [] };
  const where = first.line === undefined ? quote(first.text) : `line ${String(first.line)}`;
  const count = beforeGaps.length === 1 ? 'a gap' : `${String(beforeGaps.length)} gaps, the first`;
  return { spans, notes: [`${count} after ${where}: read as no arrivals; --gaps hold repeats the row before instead`] };
}

function looksLikeTotals(points: Point[]): boolean {
  const [first = 0, last = 0] = [points[0]?.value, points.at(-1)?.value];
  return (
    points.length > 10 && last > first && points.every(({ value }, index) => value >= (points[index - 1]?.value ?? 0))
  );
}

/** Reads a table of times and arrivals, or a Prometheus range query. Throws InputError. */
export function readTrace(bytes: Uint8Array, options: TraceOptions = {}): Trace {
  const { points, notes } = readPoints(decodeText(bytes), options);
  const stepMs = usualStepMs(points);
  if (options.values === 'total') return { spans: spansOfTotals(points), notes };
  if (!options.values && looksLikeTotals(points))
    notes.push('the values never fall; if they are a counter, pass --values total');
  const trace = spansOfRows(points, stepMs, options);
  return { spans: trace.spans, notes: [...notes, ...trace.notes] };
}

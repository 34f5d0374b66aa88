// Turns a signal's past into a trace of arrivals, which the simulator can replay.
import { lengthOf, splitEvery, type Sample } from './samples.ts';

export interface ArrivalOptions {
  signal: string;
  stepMs: number;
  /** What the signal's value is. It is asked only of a source without a running total. */
  measures: 'backlog' | 'rate';
  /** Messages that one replica serves in a second. */
  speed: number;
}

export interface Arrivals {
  /** `total` and `rate` are measured, and `backlog` is an estimate. */
  from: 'total' | 'rate' | 'backlog';
  /** By the start of each step. Those of which nothing is known are left out. */
  counts: Map<number, number>;
}

interface Point {
  /** The part of `whole` that lies in one step. */
  sample: Sample;
  whole: Sample;
  value: number | undefined;
  total: number | undefined;
  /** The total just before `whole`. */
  totalBefore: number | undefined;
}

// Samples from before yesterday are a minute long. Any longer one is a quiet time, which its arrivals only began.
const MERGED_SAMPLE_MS = 60_000;

function riseOf(total: number, before: number | undefined): number {
  if (before === undefined) return 0;
  // A total that fell has begun again from nothing.
  return total >= before ? total - before : total;
}

/** The part of a sample's arrivals that falls to one step of it. */
function byTotal({ sample, whole, total, totalBefore }: Point): number | undefined {
  if (total === undefined) return undefined;
  const isFirst = Number(sample.startAtMs === whole.startAtMs);
  return (
    riseOf(total, totalBefore) * (lengthOf(whole) <= MERGED_SAMPLE_MS ? lengthOf(sample) / lengthOf(whole) : isFirst)
  );
}

// While work waits, every ready replica is taken to be serving.
function byBacklog({ sample, value }: Point, before: Point | undefined, speed: number): number | undefined {
  if (value === undefined) return undefined;
  const { mean: ready = 0 } = sample.ready ?? sample.current ?? {};
  const served = (Math.min(value, ready) * speed * lengthOf(sample)) / 1000;
  return value - (before?.value ?? value) + served;
}

export function arrivalsOf(samples: readonly Sample[], { signal, stepMs, measures, speed }: ArrivalOptions): Arrivals {
  const signalIn = (sample: Sample | undefined): Sample['signals'][number] | undefined =>
    sample?.signals.find(({ name }) => name === signal);
  const points = samples.flatMap((whole, index) => {
    const { value, arrivalsTotal: total } = signalIn(whole) ?? {};
    const previous = samples[index - 1];
    const totalBefore = previous?.endAtMs === whole.startAtMs ? signalIn(previous)?.arrivalsTotal : undefined;
    return splitEvery([whole], stepMs).map((sample): Point => ({
      sample,
      whole,
      value: value?.mean,
      total,
      totalBefore,
    }));
  });
  const from = points.some(({ total }) => total !== undefined) ? 'total' : measures;
  const counts = new Map<number, number>();
  for (const [index, point] of points.entries()) {
    const { sample, value } = point;
    // What came during a gap belongs to no step.
    const before = points[index - 1]?.sample.endAtMs === sample.startAtMs ? points[index - 1] : undefined;
    const count = {
      total: () => byTotal(point),
      rate: () => value && (value * lengthOf(sample)) / 1000,
      backlog: () => byBacklog(point, before, speed),
    }[from]();
    const stepAtMs = Math.floor(sample.startAtMs / stepMs) * stepMs;
    if (count !== undefined) counts.set(stepAtMs, (counts.get(stepAtMs) ?? 0) + count);
  }
  for (const [atMs, count] of counts) counts.set(atMs, Math.max(0, count));
  return { from, counts };
}

import type { Axis } from './chart.ts';
import { figure } from './summary.ts';

const TIME_STEPS_SECONDS = [1, 5, 15, 60, 300, 900, 3600, 10_800, 21_600, 43_200, 86_400, 172_800, 604_800, 2_419_200];
const MOST_TICKS = 8;

function multiples(step: number, from: number, to: number): number[] {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}

/** From zero to a round number. */
export function linearAxis(title: string, highest: number): Axis {
  const rough = (highest || 1) / 5;
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= rough) ?? 10);
  const top = Math.ceil((highest || 1) / step) * step;
  return {
    title,
    position: (value) => value / top,
    ticks: multiples(step, 0, top).map((value) => ({ value, label: figure(value) })),
  };
}

/** Seconds into a run, labelled with the clock. */
export function timeAxis(startAtMs: number, seconds: number): Axis {
  const step = TIME_STEPS_SECONDS.find((candidate) => seconds / candidate <= MOST_TICKS) ?? seconds;
  const start = startAtMs / 1000;
  const [from, to] = step >= 86_400 ? [0, 10] : [seconds > 86_400 ? 5 : 11, step < 60 ? 19 : 16];
  const ticks = multiples(step, start, start + seconds).map((at) => ({
    value: at - start,
    label: new Date(at * 1000).toISOString().slice(from, to).replace('T', ' '),
  }));
  return { title: 'Time (UTC)', position: (value) => value / seconds, ticks };
}

/** Each further nine gets the same room. */
export function onTimeAxis(): Axis {
  const ticks = [0, 0.5, 0.9, 0.99, 0.999, 0.9999].map((value) => ({
    value,
    label: `${String(Number((value * 100).toFixed(2)))}%`,
  }));
  return { title: 'Messages on time', position: (share) => -Math.log10(Math.max(1e-4, 1 - share)) / 4, ticks };
}

/** From the floor of 1, in equal ratios. */
export function costAxis(highest: number): Axis {
  const marks = highest <= 3 ? [1, 1.1, 1.25, 1.5, 2, 3] : [1, 1.5, 2, 3, 5, 10, 20, 50, 100, 1000];
  const top = marks.find((mark) => mark >= highest && mark > 1) ?? highest;
  const ticks = marks.filter((mark) => mark <= top).map((value) => ({ value, label: figure(value) }));
  return { title: 'Cost', position: (cost) => Math.log(cost) / Math.log(top), ticks };
}

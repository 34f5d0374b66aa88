import type { History, Mark } from './state.ts';
import type { Timescale } from './timescale.ts';

const MOST_STEPS = 72;

/** The highest demand that was planned for in the hold that ended at this time. */
export function heldDemand({ steps }: History, atMs: number, { hold }: Timescale): number {
  let peak = 0;
  let latest = 0;
  for (const step of steps) {
    if (step.atMs > atMs) break;
    latest = step.value;
    if (step.atMs > atMs - hold * 1000) peak = Math.max(peak, step.value);
  }
  return Math.max(peak, latest);
}

export function stepStartedAtMs({ steps }: History): number {
  return steps.at(-1)?.atMs ?? -Infinity;
}

function isSpent(step: Mark | undefined, laterDemand: number, neededFromMs: number): boolean {
  return step !== undefined && (step.value <= laterDemand || step.atMs <= neededFromMs);
}

export function closeStep({ steps, trialBacklogs }: History, demand: number, atMs: number, time: Timescale): History {
  const neededFromMs = atMs - (time.hold + time.exposure) * 1000;
  const settledAtMs = atMs - time.exposure * 1000;
  const kept: History['steps'] = [];
  for (const step of steps) {
    // A step can never be the peak again once a later one, in view of every look-up, is as high.
    while (step.atMs <= settledAtMs && isSpent(kept.at(-1), step.value, neededFromMs)) kept.pop();
    kept.push(step);
  }
  return { steps: [...kept.slice(1 - MOST_STEPS), { atMs, value: demand }], arrivals: 0, late: 0, trialBacklogs };
}

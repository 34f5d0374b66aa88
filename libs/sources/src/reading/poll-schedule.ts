import { backoffMs } from '@tideline/timing';

export interface PollState {
  intervalMs: number;
  /** Never read sooner than the interval. */
  sparing: boolean;
  /** When the last read was due, or else started. */
  lastReadMs: number;
  /** Reads in a row that succeeded within their interval. */
  successes: number;
  /** Failed reads in a row. */
  failures: number;
}

const GRIDS_MS = [100, 50, 10];
// Larger batches cost less for each read, but the last of one must start on time too.
const BATCHES_PER_INTERVAL = 20;
const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 10_000;
// Signals that started or recovered together drift apart over their first polls.
const JITTERED_POLLS = 2;

/** When to read next. Times lie on a coarse grid, so that many signals' reads go out in one batch. */
export function nextPollMs(state: PollState, nowMs: number, random: () => number): number {
  const { intervalMs, sparing, lastReadMs, successes, failures } = state;
  const gridMs = GRIDS_MS.find((stepMs) => stepMs * BATCHES_PER_INTERVAL <= intervalMs) ?? 1;
  const roundUp = (timeMs: number): number => Math.ceil(Math.max(nowMs, timeMs) / gridMs) * gridMs;
  const jitter = successes <= JITTERED_POLLS ? random() : 0;

  if (sparing) return roundUp(lastReadMs + intervalMs + jitter * Math.min(intervalMs / 10, 5000));
  if (failures > 0) {
    return roundUp(
      nowMs + backoffMs(failures, { firstMs: FIRST_RETRY_MS, maxMs: Math.min(intervalMs, MAX_RETRY_MS) }, random),
    );
  }
  return roundUp(Math.floor((lastReadMs + intervalMs * (1 - jitter / 2)) / gridMs) * gridMs);
}

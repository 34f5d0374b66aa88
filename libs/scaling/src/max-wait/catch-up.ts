import { clamp } from '../basics/counts.ts';
import { smoothed } from './arrival-rate.ts';
import { uncommitted } from './interval.ts';
import { serviceAhead } from './startup.ts';
import type { State } from './state.ts';
import type { Timescale } from './timescale.ts';

/** Deadlines are planned for with a little in hand, as the estimates are not exact. */
const USABLE_WAIT = 0.8;
/** What a late message is taken to cost, in multiples of the cost of serving it. */
const PRICE_OF_LATENESS = 30;
const CLEARING_BEATS = 3;

export interface Outlook {
  speed: number;
  time: Timescale;
}

/**
 * How long new replicas get, once ready, to bring waits back within the limit. Haste costs start-ups, and every second
 * of delay makes its arrivals late too; the square root is where the two balance.
 */
function recoverySeconds(overdue: number, rate: number, { beat }: Timescale): number {
  const balanced = rate > 0 ? Math.sqrt((Math.max(0, overdue) * beat) / (rate * PRICE_OF_LATENESS)) : beat;
  return clamp(balanced, beat / 10, beat);
}

/**
 * The capacity that must be ready one start-up time from now for every message to meet its deadline,
 * or, where that is too late, for waits to recover soon after. In messages a second.
 */
function capacityForDeadlines({ waits, rate, sample }: State, time: Timescale, servedMeanwhile: number): number {
  const slack = time.wait * USABLE_WAIT - time.startup;
  const unserved = sample.waiting - servedMeanwhile;
  const recovery = recoverySeconds(unserved - rate.level * slack, rate.level, time);
  const horizon = Math.max(recovery, slack);
  let capacity = (unserved + rate.level * (horizon - slack)) / horizon;
  if (slack <= recovery) return capacity;
  for (const { atMs, value } of waits.marks) {
    const secondsLeft = Math.max(recovery, slack - (sample.atMs - atMs) / 1000);
    capacity = Math.max(capacity, (unserved - (waits.arrived - value)) / secondsLeft);
  }
  return capacity;
}

/** The replicas that the backlog calls for, counting what will join it before new replicas are ready. */
export function replicasToCatchUp(state: State, { speed, time }: Outlook): number {
  const { sample } = state;
  if (sample.waiting < 1) return 0;
  const { level } = state.rate;
  const servedMeanwhile = speed * serviceAhead(state.startup, time.startup, sample.atMs);
  const left = sample.waiting + level * time.startup - servedMeanwhile;
  // A backlog that is on time still has to go, as it uses up the wait that the next surge will need.
  const clearing =
    left > 0 ? smoothed(level, state.rate, time) + left / Math.max(time.beat * CLEARING_BEATS, time.wait) : 0;
  const replicas = Math.max(clearing, capacityForDeadlines(state, time, servedMeanwhile)) / speed;
  return Math.min(replicas, sample.backlog + level * time.startup);
}

/** Replicas with work to do stay, and so do starting ones while the ready ones alone would not catch up. */
export function replicasToKeep(state: State, { speed, time }: Outlook): number {
  const { sample } = state;
  const { ready, replicas } = state.startup;
  if (sample.waiting < 1 + uncommitted(sample, state.rate.level, time)) return 0;
  const shortfall = Math.max(0, state.rate.level - ready * speed) * time.startup;
  const useful = (state.rate.level + (sample.waiting + shortfall) / time.step) / speed;
  return Math.min(
    replicas,
    Math.ceil(sample.backlog + shortfall),
    Math.max(sample.backlog > ready ? ready : 0, Math.ceil(useful)),
  );
}

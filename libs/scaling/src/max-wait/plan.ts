import { MAX_COUNT } from '../basics/counts.ts';
import { smoothed } from './arrival-rate.ts';
import { replicasToCatchUp, replicasToKeep } from './catch-up.ts';
import type { Forecast } from './forecast.ts';
import { heldDemand } from './history.ts';
import { hasTotals } from './interval.ts';
import { idleAtMs } from './quiet.ts';
import { spareFor } from './spare.ts';
import type { State } from './state.ts';
import { usefulReplicas } from './throughput.ts';
import type { Timescale } from './timescale.ts';

/** How many replicas run until their speed is known. */
const PROBE_REPLICAS = 4;
/** A count that has just changed falls only if it is to fall below this share of itself. */
const SMALL_FALL = 0.75;
const SETTLING_BEATS = 1.5;

export interface Situation {
  speed: number | undefined;
  forecast: Forecast | undefined;
  time: Timescale;
  nowMs: number;
}

/** What the traffic calls for. Rates are in messages a second. */
export type Need =
  | { kind: 'Idle' | 'Measuring'; replicas: number }
  | { kind: 'Known'; replicas: number; speed: number; demand: number; spare: number; forRate: number };

/** Why the count is not the one that is needed. */
export interface Restraint {
  kind: 'FewMessages' | 'NoGain' | 'NoHistory' | 'JustChanged';
  replicas: number;
  endsAtMs?: number | undefined;
}

function wholeReplicas(replicas: number): number {
  return Math.min(MAX_COUNT, Math.max(1, Math.ceil(replicas - 0.01)));
}

function isIdle(state: State, { speed, time, nowMs }: Situation): boolean {
  const { sample, rate, startup } = state;
  if (sample.backlog > 0 || nowMs < idleAtMs(state, time)) return false;
  if (hasTotals(sample) || startup.replicas === 0) return true;
  // With no totals, an empty queue may be a well-served one, until a single replica keeps it empty.
  return speed === undefined ? startup.replicas === 1 : rate.level < speed / 2;
}

/** With no totals, only a backlog that falls shows the speed, so the count is moved up or down until one does. */
function replicasToMeasure({ startup, sample }: State, { hold }: Timescale): number {
  const { replicas, ready, changedAtMs } = startup;
  const searching = !hasTotals(sample);
  if (searching && sample.waiting < 1 && sample.atMs >= changedAtMs + hold * 1000) return wholeReplicas(replicas / 2);
  const probe = searching && sample.waiting >= 1 ? Math.max(1, ready) * PROBE_REPLICAS : PROBE_REPLICAS;
  return wholeReplicas(Math.max(replicas, Math.min(sample.backlog, probe)));
}

export function needOf(state: State, situation: Situation): Need {
  const { speed, forecast, time } = situation;
  if (isIdle(state, situation)) return { kind: 'Idle', replicas: 0 };
  if (speed === undefined) return { kind: 'Measuring', replicas: replicasToMeasure(state, time) };
  const peak = Math.max(state.rate.level, forecast?.rate ?? 0, heldDemand(state.history, state.sample.atMs, time));
  const demand = smoothed(peak, state.rate, time);
  const spare = spareFor(demand, state.lessons);
  const forRate = wholeReplicas((demand + spare) / speed);
  const forBacklog = Math.max(replicasToCatchUp(state, { speed, time }), replicasToKeep(state, { speed, time }));
  return { kind: 'Known', replicas: Math.max(forRate, wholeReplicas(forBacklog)), speed, demand, spare, forRate };
}

function ceilingOn(need: Need, { sample, rate, throughput }: State, nowMs: number): Restraint | undefined {
  const messages = need.kind === 'Known' ? wholeReplicas(Math.max(sample.backlog, rate.recent)) : Infinity;
  const useful = usefulReplicas(throughput, nowMs);
  if (need.replicas <= Math.min(messages, useful)) return undefined;
  return useful < messages
    ? { kind: 'NoGain', replicas: useful, endsAtMs: throughput.cappedUntilAtMs }
    : { kind: 'FewMessages', replicas: messages };
}

export function restraintOn(need: Need, state: State, { time, nowMs }: Situation): Restraint | undefined {
  const { replicas, changedAtMs } = state.startup;
  const ceiling = ceilingOn(need, state, nowMs);
  if ((ceiling ?? need).replicas >= replicas) return ceiling;
  const coveredAtMs = state.sinceAtMs + time.hold * 1000;
  if (nowMs < coveredAtMs) return { kind: 'NoHistory', replicas, endsAtMs: coveredAtMs };
  const settledAtMs = changedAtMs + SETTLING_BEATS * time.beat * 1000;
  const settling = !ceiling && nowMs < settledAtMs && need.replicas >= replicas * SMALL_FALL;
  return settling ? { kind: 'JustChanged', replicas, endsAtMs: settledAtMs } : ceiling;
}

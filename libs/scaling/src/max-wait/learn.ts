import { learnRate } from './arrival-rate.ts';
import { bestForecast, predictRises, review } from './forecast.ts';
import { closeStep, heldDemand, stepStartedAtMs } from './history.ts';
import { intervalBetween, type Interval } from './interval.ts';
import { DAILY, fillSlots, WEEKLY } from './profile.ts';
import { learnPause } from './quiet.ts';
import { learnFromStep, NO_TRIALS, runTrials } from './spare.ts';
import { learnSpeed } from './speed.ts';
import type { Checkpoint, Sample, State } from './state.ts';
import { watchThroughput } from './throughput.ts';
import type { Timescale } from './timescale.ts';
import { trackWaits } from './waits.ts';

export interface Setting {
  time: Timescale;
  speedHint: number | undefined;
  checkpoint: Checkpoint | undefined;
  /** Whether more replicas are ruled out, so that lateness says nothing about spare capacity. */
  limited: boolean;
}

function isWarm({ sample, coldAtMs }: State, { startup, beat }: Timescale): boolean {
  return sample.atMs > coldAtMs + (startup + beat) * 1000;
}

function endStep(state: State, { time, checkpoint }: Setting): State {
  const { history, rate, sample } = state;
  const nowMs = sample.atMs;
  const stepSeconds = (nowMs - stepStartedAtMs(history)) / 1000;
  const rises = predictRises(state, checkpoint, time, nowMs);
  // A batch lifts the level for a moment. Only what lasted the step is held.
  const lasting = Math.min(rate.level, history.arrivals / stepSeconds);
  const expected = lasting + (bestForecast(state, rises)?.rate ?? rate.level) - rate.level;
  const step = { seconds: stepSeconds, arrivals: history.arrivals, late: history.late, warm: isWarm(state, time) };
  const seen = { rate, nowMs, stepSeconds };
  return {
    ...state,
    history: closeStep(history, expected, nowMs, time),
    lessons: learnFromStep(state.lessons, step, time),
    trend: review(state.trend, 'trend', { ...seen, rise: rises.trend }, time),
    daily: review(state.daily, 'daily', { ...seen, rise: rises.daily }, time),
    weekly: review(state.weekly, 'weekly', { ...seen, rise: rises.weekly }, time),
  };
}

function absorb(state: State, interval: Interval, { time, speedHint, limited }: Setting): State {
  const { to, arrivals } = interval;
  const { history } = state;
  const rate = learnRate(state.rate, interval, time);
  const speed = learnSpeed(state.speed, interval, speedHint, time);
  const { waits, late } = trackWaits(state.waits, interval, time);
  const askedAtMs = to.atMs - time.exposure * 1000;
  const planned = Math.max(heldDemand(history, askedAtMs, time), time.exposure === 0 ? rate.level : 0);
  const { trialBacklogs, trialLate } = isWarm(state, time)
    ? runTrials(state, interval, planned, time)
    : { trialBacklogs: NO_TRIALS, trialLate: state.lessons.trialLate };
  const worked = to.backlog > 0 || (interval.completions !== undefined && arrivals > 0);
  const lessons = worked ? learnPause(state.lessons, to.atMs - (state.workedAtMs ?? -Infinity), time) : state.lessons;
  return {
    sample: to,
    rate,
    speed,
    startup: state.startup,
    waits,
    history: {
      steps: history.steps,
      arrivals: history.arrivals + arrivals,
      late: history.late + (limited ? 0 : late),
      trialBacklogs,
    },
    throughput: watchThroughput(state.throughput, interval, speed.perSecond ?? speedHint ?? 0, time),
    lessons: trialLate === lessons.trialLate ? lessons : { ...lessons, trialLate },
    trend: state.trend,
    daily: fillSlots(state.daily, DAILY, interval),
    weekly: fillSlots(state.weekly, WEEKLY, interval),
    sinceAtMs: state.sinceAtMs,
    coldAtMs: interval.from.ready === 0 || (speed.perSecond ?? speedHint) === undefined ? to.atMs : state.coldAtMs,
    workedAtMs: worked ? to.atMs : state.workedAtMs,
    proposed: state.proposed,
  };
}

/** Takes in a reading. One that is no newer than the last teaches nothing. */
export function learn(state: State, sample: Sample, setting: Setting): State {
  if (sample.atMs - state.sample.atMs < 1) return state;
  const belief = {
    rate: state.rate.level,
    speed: state.speed.perSecond ?? setting.speedHint,
    quietSeconds: Math.max(0, sample.atMs - (state.workedAtMs ?? state.sinceAtMs)) / 1000,
  };
  const next = absorb(state, intervalBetween(state.sample, sample, belief, setting.time), setting);
  return sample.atMs - stepStartedAtMs(next.history) >= setting.time.step * 1000 ? endStep(next, setting) : next;
}

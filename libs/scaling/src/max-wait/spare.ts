import { clamp } from '../basics/counts.ts';
import { DAY_SECONDS, fade } from './fading.ts';
import type { Interval } from './interval.ts';
import type { History, Lessons } from './state.ts';
import type { Timescale } from './timescale.ts';

/** The levels of spare capacity on trial: none, then from 3% to 20 times the usual demand. */
const LEVELS = [0, ...Array.from({ length: 17 }, (_, index) => 0.03 * 1.5 ** index)];
const MEMORY_SECONDS = 14 * DAY_SECONDS;
/** The part of the allowance that is planned to be used. The rest is kept for surprises. */
const PLANNED_USE = 0.65;
const FEEDBACK_GAIN = 4;
const CATCH_UP_BEATS = 2;
const CORRECTION_STEP = 0.02;

export const NO_TRIALS = LEVELS.map(() => 0);
export const NO_LESSONS: Lessons = {
  seconds: 0,
  arrivals: 0,
  late: 0,
  trialLate: NO_TRIALS,
  // Before any trial has run, there is nothing to say that no spare capacity is needed.
  correction: 0.25,
  pauseMs: 0,
  peak: 0,
  peakGrowth: 0,
  level: 0,
};

/** What a level of 1 adds. Swings grow with the demand, but more slowly, so quiet hours get relatively more. */
function unitOfSpare(demand: number, { arrivals, seconds }: Lessons): number {
  const mean = arrivals / Math.max(1, seconds);
  return Math.sqrt((demand + mean / 4) * mean);
}

/** Spare capacity provides for surges like those seen, so it goes beyond the highest only as far as records have. */
function spareAt(level: number, unit: number, demand: number, { peak, peakGrowth }: Lessons): number {
  return Math.min(level * unit, Math.max(peak, demand) * (1 + clamp(peakGrowth, 0.15, 2)) - demand);
}

export function spareFor(demand: number, lessons: Lessons): number {
  return spareAt(lessons.level, unitOfSpare(demand, lessons), demand, lessons) + lessons.correction * demand;
}

/** One figure for each level. */
export interface Trials {
  trialBacklogs: number[];
  trialLate: number[];
}

/**
 * Plays the arrivals against every level of spare capacity, on top of the demand that was planned for when today's
 * replicas had to be asked for. This learns from near misses, without any message having to be late.
 */
export function runTrials(
  { history, lessons }: { history: History; lessons: Lessons },
  { arrivals, seconds }: Interval,
  planned: number,
  time: Timescale,
): Trials {
  let { trialBacklogs } = history;
  let { trialLate } = lessons;
  if (arrivals <= planned * seconds && !trialBacklogs[0]) return { trialBacklogs, trialLate };
  const unit = unitOfSpare(planned, lessons);
  const catchingUp = fade(seconds, time.beat * CATCH_UP_BEATS);
  trialLate = [...trialLate];
  trialBacklogs = LEVELS.map((level, index) => {
    const capacity = planned + spareAt(level, unit, planned, lessons);
    const backlog = (history.trialBacklogs[index] ?? 0) * catchingUp + arrivals - capacity * seconds;
    const tolerable = capacity * time.wait;
    if (backlog > tolerable) trialLate[index] = (trialLate[index] ?? 0) + arrivals;
    return clamp(backlog, 0, tolerable);
  });
  return { trialBacklogs, trialLate };
}

/** How much of the allowance for late messages has been used: 1 is all of it. */
function allowanceUsed({ late, arrivals }: Lessons, { allowance }: Timescale): number {
  return arrivals > 0 ? late / arrivals / allowance : 0;
}

/** The lowest level that would have kept enough messages on time. Real lateness makes "enough" stricter. */
function chooseLevel(lessons: Lessons, time: Timescale): number {
  const { trialLate, arrivals } = lessons;
  const leniency = clamp(Math.exp(FEEDBACK_GAIN * (PLANNED_USE - allowanceUsed(lessons, time))), 0.2, 10);
  // What even the highest level would not have saved is no reason to choose it.
  const tolerated = (trialLate.at(-1) ?? 0) + arrivals * time.allowance * PLANNED_USE * leniency;
  const index = trialLate.findIndex((late) => late <= tolerated);
  if (index <= 0) return 0;
  const [tooLate = 0, onTime = 0, lower = 0, higher = 0] = [
    trialLate[index - 1],
    trialLate[index],
    LEVELS[index - 1],
    LEVELS[index],
  ];
  return lower + ((higher - lower) * (tooLate - tolerated)) / (tooLate - onTime);
}

export interface Step {
  seconds: number;
  arrivals: number;
  late: number;
  /** False during a start from zero, which no spare capacity could have helped. */
  warm: boolean;
}

/** Adds a finished step to the lessons. */
export function learnFromStep(lessons: Lessons, { arrivals, late, seconds, warm }: Step, time: Timescale): Lessons {
  const kept = fade(seconds, MEMORY_SECONDS);
  // Uneven service times, for one, are in no trial. Counting steps, not messages, keeps one surge from mattering.
  const missing = warm && late > 0 && allowanceUsed(lessons, time) > (1 + PLANNED_USE) / 2;
  const change = missing ? CORRECTION_STEP : -CORRECTION_STEP * time.allowance * 2 * (seconds / time.step);
  return {
    seconds: lessons.seconds * kept + seconds,
    arrivals: lessons.arrivals * kept + arrivals,
    late: lessons.late * kept + late,
    trialLate: lessons.trialLate.map((trial) => trial * kept),
    correction: clamp(lessons.correction + change, 0, 1),
    pauseMs: lessons.pauseMs * fade(seconds, DAY_SECONDS),
    peak: Math.max(lessons.peak * kept, arrivals / seconds),
    peakGrowth: Math.max(
      lessons.peakGrowth * kept,
      warm && lessons.peak > 0 ? arrivals / seconds / lessons.peak - 1 : 0,
    ),
    level: chooseLevel(lessons, time),
  };
}

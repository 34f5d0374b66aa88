import { DAY_SECONDS, fade, HOUR_SECONDS } from './fading.ts';
import { hasTotals, isCrowded, type Interval } from './interval.ts';
import { NO_EFFORT, type Effort, type Speed } from './state.ts';
import type { Timescale } from './timescale.ts';

const MEMORY_BEATS = 4;
/** Slow work is remembered for longer, so that the estimate always rests on about this many messages. */
const MEMORY_MESSAGES = 200;
const ENOUGH_MESSAGES = 10;
const SLOWEST = 1e-6;

function add(effort: Effort, kept: number, messages: number, replicaSeconds: number): Effort {
  return {
    messages: Math.max(0, effort.messages * kept + messages),
    replicaSeconds: effort.replicaSeconds * kept + replicaSeconds,
  };
}

/** The speed that an effort proves, allowing for luck. */
function provenBy({ messages, replicaSeconds }: Effort): number {
  return replicaSeconds > 0 ? (messages - 1.5 * Math.sqrt(messages)) / replicaSeconds : 0;
}

function keptOf(effort: Effort, { seconds, from }: Interval, speed: number, { beat }: Timescale): number {
  const byTime = fade(seconds, beat * MEMORY_BEATS);
  return effort.messages > MEMORY_MESSAGES
    ? byTime
    : Math.max(byTime, fade(speed * from.busy * seconds, MEMORY_MESSAGES));
}

/** Ready replicas count in full, with their pauses between messages, except while new ones are taking their first. */
function replicasAtWork({ from, to }: Interval): number {
  const joining = from.busy > 0 && (to.ready > from.ready || to.busy > 1.5 * from.busy);
  return joining ? (from.busy + to.busy) / 2 : (from.ready + to.ready) / 2;
}

/** While every replica has work, their throughput is their speed. */
function measure(speed: Speed, interval: Interval, completions: number, time: Timescale): Speed {
  const { from, to, seconds } = interval;
  const before = speed.saturated ?? NO_EFFORT;
  // A message in progress is half done on average. Without this, new replicas on long work look useless.
  const work = completions + (to.busy - from.busy) / 2;
  const kept = keptOf(before, interval, speed.perSecond ?? 0, time);
  const saturated = add(before, kept, work, seconds * replicasAtWork(interval));
  const enough =
    saturated.messages >= ENOUGH_MESSAGES + to.busy ||
    (completions > 0 && saturated.replicaSeconds >= time.beat * to.ready);
  const perSecond =
    enough && saturated.replicaSeconds > 0
      ? Math.max(SLOWEST, saturated.messages / saturated.replicaSeconds)
      : speed.perSecond;
  return { perSecond, saturated, overall: speed.overall };
}

function raise(speed: Speed, perSecond: number): Speed {
  const { replicaSeconds } = speed.saturated ?? NO_EFFORT;
  return { perSecond, saturated: { messages: perSecond * replicaSeconds, replicaSeconds }, overall: speed.overall };
}

/**
 * Replicas that are never all busy may be faster than they seem. Unless the source shows some of them idle,
 * the estimate creeps up until a backlog measures it: in minutes if none ever has, otherwise in days.
 */
function creep(speed: Speed, { seconds, to }: Interval, { beat }: Timescale): Speed {
  if (speed.perSecond === undefined || (to.busy > 0 && to.busy < to.ready) || to.ready <= 1) return speed;
  const measured = (speed.saturated?.replicaSeconds ?? 0) > 0;
  return raise(speed, speed.perSecond / fade(Math.min(seconds, beat), measured ? 7 * DAY_SECONDS : 10 * beat));
}

/** With no totals, a falling backlog proves a speed: replicas completed at least what it lost. */
function learnFromDrain(speed: Speed, interval: Interval, time: Timescale): Speed {
  const { from, to, seconds } = interval;
  if (!isCrowded(from) || from.ready === 0) return speed;
  const kept = fade(seconds, time.step);
  const overall = add(
    speed.overall ?? NO_EFFORT,
    kept,
    from.backlog - to.backlog,
    seconds * Math.max(from.ready, to.ready),
  );
  const remembered = (speed.perSecond ?? 0) * fade(seconds, HOUR_SECONDS);
  const perSecond = Math.max(remembered, provenBy(overall));
  return { perSecond: perSecond > 0 ? perSecond : undefined, overall };
}

function addOverall(
  { overall = NO_EFFORT, perSecond }: Speed,
  interval: Interval,
  completions: number,
  time: Timescale,
): Effort {
  const { from, to, seconds } = interval;
  // A longer memory than for a measurement, as this has luck to average out.
  const kept = keptOf(overall, interval, perSecond ?? 0, time) ** 0.25;
  // Work that no reading caught in progress says nothing new about the speed.
  const unseen = Math.min(seconds * Math.max(from.ready, to.ready), completions / (perSecond ?? SLOWEST));
  return add(overall, kept, completions, from.busy + to.busy > 0 ? (seconds * (from.busy + to.busy)) / 2 : unseen);
}

export function learnSpeed(speed: Speed, interval: Interval, hint: number | undefined, time: Timescale): Speed {
  const { completions } = interval;
  if (completions === undefined)
    return hasTotals(interval.to) || hint !== undefined ? speed : learnFromDrain(speed, interval, time);
  const overall = addOverall(speed, interval, completions, time);
  const next = { perSecond: speed.perSecond, saturated: speed.saturated, overall };
  if (interval.saturated) return measure(next, interval, completions, time);
  const proven = overall.replicaSeconds >= time.step ? provenBy(overall) : 0;
  if (proven > (speed.perSecond ?? hint ?? 0)) return raise(next, proven);
  return completions > 0 ? creep(next, interval, time) : next;
}

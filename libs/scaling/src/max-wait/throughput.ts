import type { Interval } from './interval.ts';
import { NO_EFFORT, type Throughput } from './state.ts';
import type { Timescale } from './timescale.ts';

/** A count must grow by this factor before its effect can be told from noise. */
const TELLING_GROWTH = 1.5;
/** Added replicas must each bring this share of what the earlier ones did. */
const WORTHWHILE_GAIN = 0.1;
const TELLING_MESSAGES = 30;
const CAPPED_BEATS = 10;

export const NO_THROUGHPUT: Throughput = { seconds: 0, replicas: 0, perSecond: 0 };

function judge(before: Throughput, replicas: number, perSecond: number, untilAtMs: number): Throughput {
  const growth = replicas / before.replicas;
  const kept = {
    seconds: 0,
    replicas: before.replicas,
    perSecond: before.perSecond,
    cappedUntilAtMs: before.cappedUntilAtMs,
  };
  if (before.replicas === 0) return { seconds: 0, replicas, perSecond };
  if (growth < TELLING_GROWTH) {
    if (growth <= 1.01 && perSecond > before.perSecond * TELLING_GROWTH) return { seconds: 0, replicas, perSecond };
    return growth <= 1.01
      ? { ...kept, replicas: before.cappedUntilAtMs === undefined ? replicas : before.replicas, perSecond }
      : kept;
  }
  const paidOff = perSecond > before.perSecond * Math.min(TELLING_GROWTH, 1 + WORTHWHILE_GAIN * (growth - 1));
  return paidOff ? { seconds: 0, replicas, perSecond } : { ...kept, cappedUntilAtMs: untilAtMs };
}

/** Compares the throughput of successive counts for as long as messages keep waiting. */
export function watchThroughput(
  throughput: Throughput,
  interval: Interval,
  speed: number,
  time: Timescale,
): Throughput {
  const { from, to, completions } = interval;
  if (to.waiting < 1) return NO_THROUGHPUT;
  if (!interval.saturated || completions === undefined || from.ready === 0) return throughput;
  const before = throughput.effort ?? NO_EFFORT;
  const seconds = throughput.seconds + interval.seconds;
  const effort = {
    messages: before.messages + completions,
    replicaSeconds: before.replicaSeconds + from.ready * interval.seconds,
  };
  const expected = Math.max(effort.messages, effort.replicaSeconds * speed);
  if (seconds < Math.max(time.beat / 2, 2 / speed) || expected < TELLING_MESSAGES)
    return { ...throughput, seconds, effort };
  const untilAtMs = to.atMs + CAPPED_BEATS * Math.max(time.beat, seconds) * 1000;
  return judge(throughput, effort.replicaSeconds / seconds, effort.messages / seconds, untilAtMs);
}

/** The most replicas that are worth having. When a cap runs out, twice as many get one more chance. */
export function usefulReplicas({ replicas, cappedUntilAtMs }: Throughput, nowMs: number): number {
  if (cappedUntilAtMs === undefined) return Infinity;
  return Math.round(replicas) * (nowMs < cappedUntilAtMs ? 1 : 2);
}

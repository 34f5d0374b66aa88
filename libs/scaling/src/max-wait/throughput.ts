import { hasTotals, type Interval } from './interval.ts';
import { NO_EFFORT, type Throughput } from './state.ts';
import type { Timescale } from './timescale.ts';

/** A count must grow by this factor before its effect can be told from noise. */
const TELLING_GROWTH = 1.5;
/** Added replicas must each bring this share of what the earlier ones did. */
const WORTHWHILE_GAIN = 0.1;
const TELLING_MESSAGES = 30;
const SHORTEST_PERIOD_SECONDS = 15;
const CAPPED_BEATS = 10;

export const NO_THROUGHPUT: Throughput = { seconds: 0, replicas: 0, perSecond: 0, doubted: false, speed: 0 };

interface Trial {
  replicas: number;
  perSecond: number;
  /** Set when the source has no totals. Throughput is then only known net of arrivals, as the backlog's fall. */
  assumedSpeed: number | undefined;
}

function judge(before: Throughput, { replicas, perSecond, assumedSpeed }: Trial, untilAtMs: number): Throughput {
  const accepted = { seconds: 0, replicas, perSecond, doubted: false, speed: before.speed };
  if (before.replicas === 0) return accepted;
  const kept = { ...before, seconds: 0, effort: undefined, doubted: false };
  const growth = replicas / before.replicas;
  const usual = assumedSpeed === undefined ? before.perSecond : assumedSpeed * before.replicas;
  // A backlog that grows faster than before means more arrivals. Only one that is unmoved means no gain.
  const gain = assumedSpeed === undefined ? perSecond - before.perSecond : Math.abs(perSecond - before.perSecond);
  if (gain > usual * (TELLING_GROWTH - 1)) return accepted;
  if (growth <= 1.01) return before.cappedUntilAtMs === undefined ? accepted : { ...kept, perSecond };
  if (growth < TELLING_GROWTH) return kept;
  if (gain > usual * WORTHWHILE_GAIN * (growth - 1)) return accepted;
  // Replicas that got ready at the very end of a period have had no time to complete anything.
  return before.doubted ? { ...kept, cappedUntilAtMs: untilAtMs } : { ...kept, doubted: true };
}

/** Compares the throughput of successive counts for as long as messages keep waiting. */
export function watchThroughput(
  throughput: Throughput,
  interval: Interval,
  presentSpeed: number,
  time: Timescale,
): Throughput {
  const { from, to } = interval;
  if (interval.cleared) return NO_THROUGHPUT;
  const counted = hasTotals(to);
  const completions = counted ? interval.completions : from.backlog - to.backlog;
  if (!interval.saturated || completions === undefined || from.ready === 0) return throughput;
  // The estimate collapses in a stall, which would make the period below endless.
  const speed = throughput.speed || presentSpeed;
  const before = throughput.effort ?? NO_EFFORT;
  const seconds = throughput.seconds + interval.seconds;
  const effort = {
    messages: before.messages + completions,
    replicaSeconds: before.replicaSeconds + from.ready * interval.seconds,
  };
  const expected = Math.max(effort.messages, effort.replicaSeconds * speed);
  if (seconds < Math.max(time.beat / 2, SHORTEST_PERIOD_SECONDS, 2 / speed) || expected < TELLING_MESSAGES)
    return { ...throughput, seconds, effort, speed };
  const trial = {
    replicas: effort.replicaSeconds / seconds,
    perSecond: effort.messages / seconds,
    assumedSpeed: counted ? undefined : speed,
  };
  return judge({ ...throughput, speed }, trial, to.atMs + CAPPED_BEATS * Math.max(time.beat, seconds) * 1000);
}

/** The most replicas that are worth having. When a cap runs out, twice as many get one more chance. */
export function usefulReplicas({ replicas, cappedUntilAtMs }: Throughput, nowMs: number): number {
  if (cappedUntilAtMs === undefined) return Infinity;
  return Math.round(replicas) * (nowMs < cappedUntilAtMs ? 1 : 2);
}

import type { RedisSettings } from '@tideline/connections/redis';
import type { Cancel } from '@tideline/timing';
import type { SourceContext } from '../factory.ts';
import { Deployment, type Route } from '../redis/route.ts';
import type { Measurement, Source } from '../source.ts';

/** A job library's queue at one moment. */
export interface JobCounts extends Pick<Measurement, 'busyPods' | 'usefulReplicas' | 'warnings'> {
  /** With delayed jobs that are due. 0 in a paused queue. */
  waiting: number;
  running: number;
  /** When the next delayed job falls due, in epoch milliseconds. */
  nextDueMs?: number | undefined;
}

export interface JobLibrary {
  /** The keys in which new work shows. One server holds them all. */
  keys: string[];
  open(route: Route): { count(signal: AbortSignal): Promise<JobCounts>; close?(): void };
}

// A timer cannot wait for years, and one that fires early only causes a read.
const LONGEST_WAIT_MS = 86_400_000;

/** Undefined for text that is not a JSON object, which any client can put in a queue. */
export function jsonObjectOf(text: unknown): object | undefined {
  try {
    const parsed: unknown = JSON.parse(String(text));
    return typeof parsed === 'object' ? (parsed ?? undefined) : undefined;
  } catch {
    return undefined;
  }
}

export function earliest(times: readonly (number | undefined)[]): number | undefined {
  const first = times.reduce((least: number, time) => Math.min(least, time ?? Infinity), Infinity);
  return Number.isFinite(first) ? first : undefined;
}

/** Reads a queue, and hints when a delayed job falls due or work reaches an empty queue. */
export function createJobSource(settings: RedisSettings, library: JobLibrary, context: SourceContext): Source {
  const { clock } = context;
  const deployment = new Deployment(settings, context);
  let hint: (() => void) | undefined;
  let cancelAlarm: Cancel | undefined;
  // A read is many commands and a busy queue changes all the time, so only an empty one is read on a change.
  let state: 'empty' | 'busy' | 'changed' = 'empty';
  const route = deployment.route(library.keys, () => {
    if (state === 'empty') hint?.();
    else state = 'changed';
  });
  const queue = library.open(route);

  function prepareHints(value: number, nextDueMs: number | undefined): void {
    const missedChange = value === 0 && state === 'changed';
    state = value === 0 ? 'empty' : 'busy';
    if (missedChange) hint?.();
    cancelAlarm?.();
    if (!hint || nextDueMs === undefined) return;
    cancelAlarm = clock.after(Math.min(LONGEST_WAIT_MS, Math.max(1, Math.ceil(nextDueMs - clock.now()))), hint);
  }

  return {
    async read(signal) {
      const { waiting, running, nextDueMs, ...rest } = await queue.count(signal);
      prepareHints(waiting + running, nextDueMs);
      return route.withWarnings({ ...rest, value: waiting + running, inProgress: running });
    },
    watch(onChange) {
      hint = onChange;
      return () => {
        hint = undefined;
        cancelAlarm?.();
      };
    },
    close() {
      queue.close?.();
      deployment.close();
    },
  };
}

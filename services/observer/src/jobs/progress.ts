import type { Plain } from '@tideline/contracts';
import type { JobProgress } from '@tideline/contracts/jobs';
import { MAX_PROGRESS } from '@tideline/scaling/jobs';
import type { SeenJob } from './watches.ts';

// Kubernetes cuts its times to whole seconds.
const TIMESTAMP_PRECISION_MS = 1000;

/** The recent starts and ends of one policy's Jobs, by the observer's own clock, which also dates the readings. */
export interface Progress {
  /** The unfinished Jobs at the last look, and whether each had started. Absent before the first. */
  unfinished?: Map<string, boolean>;
  finished?: Set<string>;
  entries: Plain<JobProgress>[];
}

function newsOfJob(
  { unfinished, finished }: Progress,
  { uid, started, end }: SeenJob,
  nowMs: number,
): Plain<JobProgress>[] {
  const startedNow = started && !unfinished?.get(uid);
  if (finished?.has(uid) === true || (!startedNow && !end)) return [];
  const seenAtMs = end && !finished ? Math.min(nowMs, end.atMs + TIMESTAMP_PRECISION_MS) : nowMs;
  return [{ seenAtMs, started: startedNow ? 1 : 0, finished: end ? 1 : 0 }];
}

function newsOf(before: Progress, jobs: readonly SeenJob[], nowMs: number): Plain<JobProgress>[] {
  const present = new Set(jobs.map(({ uid }) => uid));
  // A Job that vanished may have finished unseen, and been cleaned up.
  const vanished = [...(before.unfinished ?? [])].filter(([uid]) => !present.has(uid));
  return [
    ...vanished.map(([, started]) => ({ seenAtMs: nowMs, started: started ? 0 : 1, finished: 1 })),
    ...jobs.flatMap((job) => newsOfJob(before, job, nowMs)),
  ];
}

/** Folds entries of one time together, and the oldest into later ones once there are too many. */
function condensed(entries: Plain<JobProgress>[]): Plain<JobProgress>[] {
  const newestFirst: Plain<JobProgress>[] = [];
  for (const entry of entries.toSorted((a, b) => b.seenAtMs - a.seenAtMs)) {
    const last = newestFirst.at(-1);
    if (last && (last.seenAtMs === entry.seenAtMs || newestFirst.length === MAX_PROGRESS)) {
      last.started += entry.started;
      last.finished += entry.finished;
    } else {
      newestFirst.push({ ...entry });
    }
  }
  return newestFirst;
}

/** `keepForMs` is the age of the oldest reading that can still be used, plus the start-up grace. */
export function progressAfter(before: Progress, jobs: readonly SeenJob[], nowMs: number, keepForMs: number): Progress {
  const entries = [...before.entries, ...newsOf(before, jobs, nowMs)];
  return {
    unfinished: new Map(jobs.filter(({ end }) => !end).map(({ uid, started }) => [uid, started])),
    finished: new Set(jobs.filter(({ end }) => end).map(({ uid }) => uid)),
    entries: condensed(entries.filter(({ seenAtMs }) => seenAtMs >= nowMs - keepForMs)),
  };
}

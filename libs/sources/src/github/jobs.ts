import { runnersCanRun } from '@tideline/api/sources';
import { mapLimited } from '@tideline/timing';
import type { Measurement } from '../source.ts';
import { CONCURRENT_CALLS, noneIfGone, type GithubRead, type RepositoryReader } from './repositories.ts';

export interface Job {
  id: number;
  status: string;
  labels?: string[];
  runner_name?: string | null;
}

const LIVE_STATUSES = ['queued', 'in_progress'];
// While one job of a run waits for approval or for its concurrency group, the run has that status, and its other jobs
// go on. In this order, so that a run that moves on between two listings is seen twice rather than never.
const RUN_STATUSES = ['pending', 'waiting', ...LIVE_STATUSES];

async function liveRunIds({ lists, signal }: GithubRead, path: string, statuses: string[]): Promise<number[]> {
  const ids = new Set<number>();
  for (const status of statuses) {
    const query = { status, exclude_pull_requests: 'true' };
    const runs = lists.read(
      { path, query, field: 'workflow_runs', keep: ({ id }: { id: number }) => ({ id }) },
      signal,
    );
    // The later listings show whether the repository exists.
    for (const { id } of await (LIVE_STATUSES.includes(status) ? runs : runs.catch(noneIfGone))) ids.add(id);
  }
  return [...ids];
}

/** Queued and running jobs that the runners could take. */
export async function measureJobs(read: GithubRead, fromRepositories: RepositoryReader<Job>): Promise<Measurement> {
  const keep = ({ id, status, labels, runner_name }: Job): Job => ({ id, status, labels, runner_name });
  const isOurs = ({ status, labels = [] }: Job): boolean =>
    LIVE_STATUSES.includes(status) && runnersCanRun(read.settings, labels);
  const { items, warnings } = await fromRepositories(read, async (repository, isQuiet) => {
    const path = `${repository}/actions/runs`;
    const runs = await liveRunIds(read, path, RUN_STATUSES.slice(isQuiet ? 1 : 0));
    const listed = await mapLimited(runs, CONCURRENT_CALLS, (id) =>
      read.lists.read({ path: `${path}/${String(id)}/jobs`, field: 'jobs', keep }, read.signal).catch(noneIfGone),
    );
    return { items: listed.flat().filter(isOurs), isActive: runs.length > 0 };
  });
  const jobs = [...new Map(items.map((job) => [job.id, job])).values()];
  const running = jobs.filter(({ status }) => status === 'in_progress');
  return {
    value: jobs.length,
    inProgress: running.length,
    busyPods: running.flatMap(({ runner_name }) => runner_name ?? []).sort(),
    warnings,
  };
}

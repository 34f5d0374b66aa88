import type { Measurement } from '../source.ts';
import { fromRepositories, type GithubRead } from './repositories.ts';

interface Runner {
  name: string;
  busy: boolean;
}

function listRunners(read: GithubRead): Promise<Runner[]> {
  const { scope, owner } = read.settings;
  const keep = ({ name, busy }: Runner): Runner => ({ name, busy });
  const under = (path: string): Promise<Runner[]> =>
    read.lists.read({ path: `${path}/actions/runners`, field: 'runners', keep }, read.signal);
  if (scope === 'repository') return fromRepositories(read, under);
  return under(scope === 'enterprise' ? `/enterprises/${owner}` : `/orgs/${owner}`);
}

/** The busy runners among those of this pool. A runner takes its pod's name unless it is given another. */
export async function measureBusyRunners(read: GithubRead, isOurs: (name: string) => boolean): Promise<Measurement> {
  const runners = await listRunners(read);
  const busy = new Set(runners.filter((runner) => runner.busy && isOurs(runner.name)).map(({ name }) => name));
  return { value: busy.size, inProgress: busy.size, busyPods: [...busy].sort() };
}

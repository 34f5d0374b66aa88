import type { SourceFactory } from '../factory.ts';
import { watchPods } from '../pods/pod-watch.ts';
import { measureJobs } from './jobs.ts';
import { createGithubLists } from './lists.ts';
import { measureBusyRunners } from './runners.ts';

const PUBLIC_API = 'https://api.github.com';

export const createGithubSource: SourceFactory<'github'> = (settings, context) => {
  const { url = PUBLIC_API, token, app, tls, measure, runnerNamePrefix } = settings;
  const { pool, guard, clock } = context;
  const pods = measure === 'busyRunners' && runnerNamePrefix === undefined ? watchPods(context) : undefined;
  const access = { url, token, app, tls };
  const lists = pool.acquire(['github', access], () => createGithubLists(access, { pool, guard, clock }));

  return {
    async read(signal) {
      const read = { settings, lists: lists.value, signal };
      if (measure !== 'busyRunners') return measureJobs(read);
      if (!pods) return measureBusyRunners(read, (name) => name.startsWith(runnerNamePrefix ?? ''));
      const names = new Set((await pods.current(signal)).map(({ name }) => name));
      return measureBusyRunners(read, (name) => names.has(name));
    },
    close() {
      pods?.close();
      lists.release();
    },
  };
};

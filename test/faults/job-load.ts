import { eventually, type KubeObject, type Namespace, type RedisServer } from '../stack/index.ts';
import type { Load } from './load.ts';

interface Queue {
  name: string;
  /** Items ever added. Each deserves exactly one Job. */
  added: number;
  finished: Set<string>;
  /** Every Job ever seen, oldest first. */
  jobs: string[];
}

const MAX_JOBS = 4;

function jobScaler(name: string, redis: RedisServer): object {
  const signals = [{ name: 'queue', redis: { address: redis.address, key: name }, includesWorkInProgress: true }];
  const template = { spec: { containers: [{ name: 'main', image: 'worker' }] } };
  return {
    apiVersion: 'tideline.dev/v1alpha1',
    kind: 'JobScaler',
    metadata: { name },
    spec: { maxJobs: MAX_JOBS, signals, jobTemplate: { spec: { template } } },
  };
}

function completion(): object {
  const time = `${new Date().toISOString().slice(0, 19)}Z`;
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  return { status: { startTime: time, completionTime: time, succeeded: 1, conditions } };
}

/** JobScalers whose items stay in a Redis set until their Job is done. This plays the Jobs' pods and their controller. */
export async function startJobLoad(namespace: Namespace, redis: RedisServer, count: number): Promise<Load> {
  const queues = Array.from({ length: count }, (_, index): Queue => ({
    name: `q${index}`,
    added: 0,
    finished: new Set(),
    jobs: [],
  }));
  for (const { name } of queues) await namespace.apply(jobScaler(name, redis));

  const violations: string[] = [];
  const watch = await namespace.watch<KubeObject>('Job', ({ metadata }, type) => {
    if (type !== 'ADDED') return;
    const queue = queues.find(({ name }) => name === metadata.ownerReferences?.[0]?.name)!;
    const made = queue.jobs.push(metadata.name);
    if (made > queue.added) violations.push(`${queue.name} made ${made} Jobs for ${queue.added} items`);
    if (made - queue.finished.size > MAX_JOBS)
      violations.push(`${queue.name} has more than ${MAX_JOBS} unfinished Jobs`);
  });

  async function finishOldest(queue: Queue, job: string): Promise<void> {
    queue.finished.add(job);
    await eventually(() => redis.client.srem(queue.name, queue.finished.size));
    const status = completion();
    await eventually(() => namespace.patch('Job', `${job}/status`, status));
  }

  const due = ({ added, finished }: Queue): number => Math.min(added, finished.size + MAX_JOBS);
  return {
    violations,
    changes: () => queues.reduce((sum, { jobs }) => sum + jobs.length, 0),
    async stir(dice) {
      const queue = dice.pick(queues);
      const oldest = queue.jobs.find((job) => !queue.finished.has(job));
      if (dice.between(0, 1) === 0 && oldest) return finishOldest(queue, oldest);
      queue.added++;
      await eventually(() => redis.client.sadd(queue.name, queue.added));
    },
    unsettled: () =>
      queues.flatMap((queue) =>
        queue.jobs.length === due(queue) ? [] : `${queue.name} made ${queue.jobs.length} Jobs, not ${due(queue)}`,
      ),
    stop: () => watch.stop(),
  };
}

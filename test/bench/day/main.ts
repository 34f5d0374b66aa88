// A quickened day of mixed workloads on the real scheduler and controllers, with and without consolidation.
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { NodeScaler } from '@tideline/api/node-scaler';
import { DEFAULTS } from '@tideline/scaling/defaults';
import { startNodeStack, type SimulatedPool } from '../../node-provider/index.ts';
import { eventually, isReady, startRedis, type Pod } from '../../stack/index.ts';
import { printTable } from '../statistics.ts';
import { startTally } from './tally.ts';
import {
  DAEMON,
  DAY_MINUTES,
  JOB,
  jobsAt,
  manifestsOf,
  NODE,
  replicasByMinute,
  SCALED,
  templateOf,
  WORKLOADS,
} from './workloads.ts';

const USAGE = 'usage: npm run bench:nodes -- [FOLDER] [--minutes MINUTES] [--threshold SHARE] [--progress]';
const ROLLOUT_MINUTE = 780;
const [SETTLING_MINUTES, STEADY_MINUTES] = [90, 120];

function readOptions(): { replicas: number[][]; minuteMs: number; threshold: number; progress: boolean } {
  try {
    const options = {
      minutes: { type: 'string', default: '24' },
      threshold: { type: 'string' },
      progress: { type: 'boolean', default: false },
    } as const;
    const {
      values,
      positionals: [folder],
    } = parseArgs({ allowPositionals: true, options });
    const [minutes, threshold] = [Number(values.minutes), Number(values.threshold ?? DEFAULTS.consolidation.threshold)];
    if (!(minutes >= 6)) throw new RangeError('--minutes takes how long the day is to last, 6 or more');
    if (!(threshold >= 0 && threshold <= 1)) throw new RangeError('--threshold takes a share from 0 to 1');
    const replicas = replicasByMinute(folder && resolve(process.env.INIT_CWD ?? '', folder));
    return { replicas, minuteMs: (minutes * 60_000) / DAY_MINUTES, threshold, progress: values.progress };
  } catch (error) {
    console.error(`${(error as Error).message}\n${USAGE}`);
    return process.exit(2);
  }
}

const { replicas, minuteMs, threshold, progress } = readOptions();
/** A duration of the day, as the clock has it. */
const quickened = (ms: number): string => `${Math.round((ms / 60_000) * minuteMs)}ms`;
const [stack, redis] = await Promise.all([startNodeStack({ startupMs: minuteMs / 4 }), startRedis()]);
const jobs = new Map<string, number>();

function autoscalerOf({ name, least, most, holdsTasks }: (typeof SCALED)[number]): object {
  const hold = quickened(DEFAULTS.holdMs);
  const signals = [{ name: 'load', redis: { address: redis.address, key: name }, perReplica: 1 }];
  const bounds = { minReplicas: least, maxReplicas: most };
  const spec = {
    targetRef: { kind: 'Deployment', name },
    ...bounds,
    signals,
    cooldown: hold,
    scaleDown: { window: hold, onlyIdle: holdsTasks },
  };
  return { apiVersion: 'tideline.dev/v1alpha1', kind: 'Autoscaler', metadata: { name }, spec };
}

async function install(name: string, spec: object): Promise<SimulatedPool> {
  const node = { allocatable: { cpu: String(NODE.cpu), memory: `${NODE.memoryGi}Gi`, pods: '110' } };
  const sizing = { node, maxNodes: 60, podsPerNode: 110, hold: quickened(DEFAULTS.nodes.holdMs) };
  const pool = await stack.addPool(name, { ...sizing, ...spec }, { bootMs: minuteMs, zones: ['a', 'b', 'c'] });
  // Or a node that fills up before its own pod is made would never get it.
  const template = templateOf('logs', DAEMON, { ...pool.onPool, priorityClassName: 'system-node-critical' });
  const daemon = { selector: { matchLabels: { app: 'logs' } }, template };
  await pool.home.apply([
    { apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name: 'logs' }, spec: daemon },
    ...WORKLOADS.flatMap((workload) => manifestsOf(workload, pool.onPool)),
    ...SCALED.map(autoscalerOf),
  ]);
  return pool;
}

async function setLoad(minute: number): Promise<void> {
  const transaction = redis.client.multi();
  for (const [index, { name }] of SCALED.entries()) {
    const count = replicas[index]?.[minute] ?? 0;
    transaction.del(name);
    if (count > 0) transaction.rpush(name, ...Array<number>(count).fill(1));
  }
  await transaction.exec();
}

async function runJobs({ home, onPool }: SimulatedPool, minute: number): Promise<void> {
  for (const pod of (await home.list<Pod>('Pod', 'app=batch')).filter(isReady)) {
    const key = pod.metadata.uid ?? '';
    jobs.set(key, jobs.get(key) ?? minute);
    if (minute - (jobs.get(key) ?? 0) >= JOB.minutes) await stack.kubelet.finishPod(pod);
  }
  const template = templateOf('batch', JOB, { ...onPool, restartPolicy: 'Never' });
  const count = minute < DAY_MINUTES ? jobsAt(minute) : 0;
  for (let made = 0; made < count; made++)
    await home.create({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: `batch-${minute}-${made}` },
      spec: { template },
    });
  if (minute === ROLLOUT_MINUTE)
    await home.patch('Deployment', 'api', { spec: { template: { metadata: { annotations: { version: '2' } } } } });
}

// The hourly limit goes by the clock, whose one hour is many of the day's.
const evictionsPerHour = Math.min(1000, Math.round((DEFAULTS.consolidation.evictionsPerHour * 60_000) / minuteMs));
const variants = {
  plain: {},
  steered: { consolidation: { evictionsPerHour: 0 } },
  moved: { consolidation: { threshold, hold: quickened(DEFAULTS.consolidation.holdMs), evictionsPerHour } },
};
await setLoad(0);
const pools = await Promise.all(Object.entries(variants).map(([name, spec]) => install(name, spec)));
for (const [index, name] of Object.keys(variants).entries()) {
  const started = async (): Promise<void> => {
    const pods = (await pools[index]?.home.list<Pod>('Pod')) ?? [];
    if (pods.length > WORKLOADS.length && pods.every(isReady)) return;
    const { status } = await stack.cluster.get<NodeScaler>('NodeScaler', name);
    throw new Error(`${pods.filter(isReady).length} of ${pods.length} pods are ready in ${name}: ${status?.message}`);
  };
  await eventually(started, { timeoutMs: 180_000, intervalMs: 2000 });
}
const tallies = await Promise.all(pools.map(startTally));

async function report(minute: number): Promise<void> {
  const { status } = await stack.cluster.get<NodeScaler>('NodeScaler', 'moved');
  const ratios = tallies.map(({ nodeMinutes, perfectMinutes }) => (nodeMinutes / perfectMinutes).toFixed(3));
  const sizes = pools.map(({ group }) => group.machines.size);
  console.error(
    `minute ${minute}: nodes ${sizes.join(' ')}, of perfect ${ratios.join(' ')}`,
    JSON.stringify(status?.consolidation),
  );
}

const startMs = performance.now();
const evictionsAt = new Map<number, number[]>();
const END = DAY_MINUTES + SETTLING_MINUTES + STEADY_MINUTES;
for (let minute = 0; minute <= END; minute++) {
  await sleep(Math.max(0, startMs + minute * minuteMs - performance.now()));
  evictionsAt.set(
    minute,
    tallies.map(({ evictions }) => evictions),
  );
  if (minute < DAY_MINUTES) {
    for (const tally of tallies) tally.sample();
    await setLoad(minute);
  }
  await Promise.all(pools.map((pool) => runJobs(pool, minute)));
  if (progress && minute % 15 === 0) await report(minute);
}

const between = (from: number, to: number, index: number): number =>
  (evictionsAt.get(to)?.[index] ?? NaN) - (evictionsAt.get(from)?.[index] ?? NaN);
printTable(
  `A day in ${(DAY_MINUTES * minuteMs) / 60_000} minutes, and then steady load; it ran ${Math.round((performance.now() - startMs - END * minuteMs) / 1000)} s late`,
  [
    'Pool',
    'Node-hours',
    'Perfect packing',
    'Ratio',
    'Nodes bought',
    'Evictions',
    'Once steady',
    'Budgets broken',
    'Left pending',
  ],
  tallies.map(({ nodeMinutes, perfectMinutes, budgetsBroken, leftPending }, index) => [
    ['No consolidation', 'Steering alone', 'Steering and moving'][index] ?? '',
    ...[nodeMinutes / 60, perfectMinutes / 60, nodeMinutes / perfectMinutes],
    pools[index]?.group.calls.reduce((sum, { method, count }) => sum + (method === 'increase' ? count : 0), 0) ?? 0,
    ...[between(0, DAY_MINUTES, index), between(END - STEADY_MINUTES, END, index), budgetsBroken().length, leftPending],
  ]),
);
for (const breach of tallies.flatMap((tally) => tally.budgetsBroken())) console.log(breach);
for (const tally of tallies) tally.stop();
await Promise.all([stack.stop(), redis.kill()]);
process.exit(0);

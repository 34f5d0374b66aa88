// What the services of the default overlay use, from which their requests are set. Run it with
//   npm run test:cluster -- --exec node test/cluster/footprint.ts
import { setTimeout as sleep } from 'node:timers/promises';
import { createWorkload, type Workload } from '../autoscalers/index.ts';
import { realCluster, startReachableRedis } from './index.ts';

const POLICIES = 200;
const CHANGES_PER_SECOND = 5;
const PORTS = { observer: 9401, decider: 9402, actuator: 9403 };

const cluster = await realCluster();

async function usageOf([role, port]: [string, number]): Promise<{ role: string; bytes: number; cpuSeconds: number }> {
  const selector = `app.kubernetes.io/component=${role}`;
  const [pod] = await cluster.system.list<{ status: { podIP: string } }>('Pod', selector);
  const page = await (await fetch(`http://${pod?.status.podIP}:${port}/metrics`)).text();
  const read = (name: string): number => Number(new RegExp(`^${name}\\S* (\\S+)`, 'm').exec(page)?.[1]);
  return { role, bytes: read('process_resident_memory_bytes'), cpuSeconds: read('process_cpu_seconds_total') };
}

async function measure(
  title: string,
  seconds: number,
  eachSecond?: (second: number) => Promise<unknown>,
): Promise<void> {
  const before = await Promise.all(Object.entries(PORTS).map(usageOf));
  const startMs = performance.now();
  for (let second = 0; second < seconds; second++) await Promise.all([eachSecond?.(second), sleep(1000)]);
  const after = await Promise.all(Object.entries(PORTS).map(usageOf));
  const tookSeconds = (performance.now() - startMs) / 1000;
  console.log(title);
  console.table(
    after.map(({ role, bytes, cpuSeconds }, index) => ({
      role,
      MiB: Math.round(bytes / 2 ** 20),
      millicores: Math.round((1000 * (cpuSeconds - (before[index]?.cpuSeconds ?? 0))) / tookSeconds),
    })),
  );
}

await measure('No policies', 20);

const [namespace, redis] = [await cluster.newNamespace(), await startReachableRedis()];
const workloads: Workload[] = [];
// Dry runs, since one node could not hold their pods.
const spec = { dryRun: true, scaleDown: { window: '0s' } };
for (let index = 0; index < POLICIES; index++)
  workloads.push(await createWorkload(namespace, redis, { name: `queue-${index}`, spec }));
for (const workload of workloads) await workload.untilCondition('Ready', 'True');

await measure(`${POLICIES} Redis policies, ${CHANGES_PER_SECOND} changes a second`, 60, async (second) => {
  const first = (second * CHANGES_PER_SECOND) % POLICIES;
  for (const workload of workloads.slice(first, first + CHANGES_PER_SECOND)) await workload.setBacklog(1 + second);
});
await redis.stop();

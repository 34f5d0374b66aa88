// Watches one pool from outside, and counts what it costs and whom it disturbs.
import { requestsOf } from '@tideline/workloads/pods';
import type { SimulatedPool } from '../../node-provider/index.ts';
import { isReady, type Pod } from '../../stack/index.ts';
import { DAEMON, NODE, WORKLOADS } from './workloads.ts';

export interface Tally {
  nodeMinutes: number;
  /** Had the same pods been poured into nodes like water. */
  perfectMinutes: number;
  evictions: number;
  budgetsBroken: number;
  /** Pods that the scheduler refused just after a pod of their workload was moved, while it was not growing. */
  leftPending: number;
  /** Adds one minute. */
  sample(): void;
  stop(): void;
}

/** How soon after an eviction the pod that takes its place has been tried. */
const REPLACED_WITHIN_MS = 1500;

const appOf = (pod: Pod): string => pod.metadata.labels?.app ?? '';
const has = (pod: Pod, reason: string): boolean => JSON.stringify(pod.status?.conditions ?? []).includes(`"${reason}"`);

function perfectNodes(pods: Pod[]): number {
  const requests = pods
    .filter((pod) => appOf(pod) !== 'logs' && !['Succeeded', 'Failed'].includes(pod.status?.phase ?? ''))
    .map((pod) => requestsOf(pod.spec as object));
  const total = (name: string): number => requests.reduce((sum, each) => sum + (each[name] ?? 0), 0);
  return Math.ceil(
    Math.max(total('cpu') / (NODE.cpu - DAEMON.cpu), total('memory') / 2 ** 30 / (NODE.memoryGi - DAEMON.memoryGi)),
  );
}

export async function startTally({ home, group }: SimulatedPool): Promise<Tally> {
  const wanted = new Map<string, { replicas: number; grewAtMs: number }>();
  const movedAtMs = new Map<string, number>();
  const pods = new Map<string | undefined, Pod>();
  const [evicted, refused] = [new Set<string | undefined>(), new Set<string | undefined>()];
  const counts = { nodeMinutes: 0, perfectMinutes: 0, evictions: 0, budgetsBroken: 0, leftPending: 0 };

  function onEviction(pod: Pod): void {
    const app = appOf(pod);
    const { budget } = WORKLOADS.find(({ name }) => name === app) ?? {};
    const { replicas = 0, grewAtMs = 0 } = wanted.get(app) ?? {};
    const ready = [...pods.values()].filter((other) => appOf(other) === app && other !== pod && isReady(other)).length;
    const least = budget && ('minAvailable' in budget ? budget.minAvailable : replicas - budget.maxUnavailable);
    counts.evictions += 1;
    // Replicas that were asked for in the same moment are not yet the budget's to count.
    if (least !== undefined && ready < least && performance.now() - grewAtMs > 250) counts.budgetsBroken += 1;
    movedAtMs.set(app, performance.now());
  }

  function onRefusal(pod: Pod): void {
    const sinceMs = performance.now() - REPLACED_WITHIN_MS;
    const grew = [...wanted.values()].some(({ grewAtMs }) => grewAtMs > (movedAtMs.get(appOf(pod)) ?? 0) - 250);
    if ((movedAtMs.get(appOf(pod)) ?? -Infinity) > sinceMs && !grew) counts.leftPending += 1;
  }

  const isFirst = (seen: typeof evicted, { metadata: { uid } }: Pod): boolean =>
    !seen.has(uid) && Boolean(seen.add(uid));
  const watches = await Promise.all([
    home.watch<Pod>('Pod', (pod, type) => {
      if (type === 'DELETED') pods.delete(pod.metadata.uid);
      else pods.set(pod.metadata.uid, pod);
      if (has(pod, 'EvictionByEvictionAPI') && isFirst(evicted, pod)) onEviction(pod);
      if (has(pod, 'Unschedulable') && isFirst(refused, pod)) onRefusal(pod);
    }),
    ...['Deployment', 'StatefulSet'].map((kind) =>
      home.watch(kind, ({ metadata: { name }, spec }) => {
        const before = wanted.get(name) ?? { replicas: 0, grewAtMs: 0 };
        const replicas = spec.replicas as number;
        wanted.set(name, { replicas, grewAtMs: replicas > before.replicas ? performance.now() : before.grewAtMs });
      }),
    ),
  ]);

  return Object.assign(counts, {
    sample() {
      counts.nodeMinutes += group.machines.size;
      counts.perfectMinutes += perfectNodes([...pods.values()]);
    },
    stop() {
      for (const watch of watches) watch.stop();
    },
  });
}

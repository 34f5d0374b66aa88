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
  /** The evictions that left fewer pods ready than a disruption budget asks for, in words. */
  budgetsBroken(): string[];
  /** Pods that the scheduler refused just after a pod of their workload was moved, while it was not growing. */
  leftPending: number;
  /** Adds one minute. */
  sample(): void;
  stop(): void;
}

/** How soon after an eviction the pod that takes its place has been tried. */
const REPLACED_WITHIN_MS = 1500;
/** How long the disruption controller may take to learn of a new count. */
const BUDGET_LAG_MS = 250;

/** A workload's count, or its pods that were ready at an eviction, as of a revision of etcd. */
interface Entry {
  app: string;
  revision: number;
  atMs: number;
  count: number;
}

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

/** Judged by revision, as one watch may lag behind another. */
function breachOf(eviction: Entry, counts: Entry[]): string[] {
  const { app, revision, atMs, count: ready } = eviction;
  const { budget } = WORKLOADS.find(({ name }) => name === app) ?? {};
  const earlier = counts.filter((entry) => entry.app === app && entry.revision < revision);
  // Replicas that were asked for in the same moment are not yet the budget's to count.
  const known = earlier.findLastIndex((entry) => entry.atMs < atMs - BUDGET_LAG_MS);
  const replicas = Math.min(...earlier.slice(Math.max(0, known)).map(({ count }) => count));
  if (!budget || ready >= ('minAvailable' in budget ? budget.minAvailable : replicas - budget.maxUnavailable))
    return [];
  const ageMs = Math.round(atMs - (earlier.at(-1)?.atMs ?? NaN));
  return [`${app} kept ${ready} ready of ${replicas}, ${ageMs} ms after its count was set`];
}

export async function startTally({ home, group }: SimulatedPool): Promise<Tally> {
  const wanted = new Map<string, { replicas: number; grewAtMs: number }>();
  const movedAtMs = new Map<string, number>();
  const pods = new Map<string | undefined, Pod>();
  const [evicted, refused] = [new Set<string | undefined>(), new Set<string | undefined>()];
  const counts = { nodeMinutes: 0, perfectMinutes: 0, evictions: 0, leftPending: 0 };
  const [evictions, resizes]: [Entry[], Entry[]] = [[], []];
  const entryOf = (app: string, { resourceVersion }: Pod['metadata'], count: number): Entry => ({
    ...{ app, count, revision: Number(resourceVersion), atMs: performance.now() },
  });

  function onEviction(pod: Pod): void {
    const app = appOf(pod);
    const ready = [...pods.values()].filter((other) => appOf(other) === app && other !== pod && isReady(other)).length;
    counts.evictions = evictions.push(entryOf(app, pod.metadata, ready));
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
      home.watch(kind, ({ metadata, spec }) => {
        const { name } = metadata;
        const before = wanted.get(name) ?? { replicas: 0, grewAtMs: 0 };
        const replicas = spec.replicas as number;
        if (replicas !== before.replicas) resizes.push(entryOf(name, metadata, replicas));
        wanted.set(name, { replicas, grewAtMs: replicas > before.replicas ? performance.now() : before.grewAtMs });
      }),
    ),
  ]);

  return Object.assign(counts, {
    budgetsBroken: () => evictions.flatMap((eviction) => breachOf(eviction, resizes)),
    sample() {
      counts.nodeMinutes += group.machines.size;
      counts.perfectMinutes += perfectNodes([...pods.values()]);
    },
    stop() {
      for (const watch of watches) watch.stop();
    },
  });
}

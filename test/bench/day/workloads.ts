// A day of mixed workloads for one pool of nodes, minute by minute.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { demandOf, readTrace } from '@tideline/simulator';
import { quantile } from '../statistics.ts';

export const DAY_MINUTES = 1440;
export const NODE = { cpu: 8, memoryGi: 32 };
export const DAEMON = { cpu: 0.2, memoryGi: 0.25 };

export interface Workload {
  name: string;
  kind: 'Deployment' | 'StatefulSet';
  cpu: number;
  memoryGi: number;
  least: number;
  most: number;
  /** Its disruption budget. */
  budget?: { maxUnavailable: number } | { minAvailable: number };
  placement?: 'spread over zones' | 'one on a node';
  /** Its policy has `onlyIdle`, so its pods count as busy while there is work. */
  holdsTasks?: boolean;
}

const service = (name: string, cpu: number, memoryGi: number, [least, most]: [number, number]): Workload => ({
  ...{ name, kind: 'Deployment', cpu, memoryGi, least, most },
});

/** Those with an Autoscaler come first. */
export const WORKLOADS: Workload[] = [
  { ...service('web', 0.5, 1, [16, 110]), budget: { maxUnavailable: 2 }, placement: 'spread over zones' },
  { ...service('api', 1, 2, [6, 40]), budget: { maxUnavailable: 1 } },
  service('ranking', 2, 8, [2, 10]),
  service('search', 0.75, 4, [4, 24]),
  { ...service('mailer', 0.25, 1.5, [0, 40]), holdsTasks: true },
  { ...service('store', 1, 6, [3, 3]), kind: 'StatefulSet', budget: { maxUnavailable: 1 }, placement: 'one on a node' },
  ...['admin', 'billing', 'docs', 'login', 'reports', 'webhooks'].map((name) => ({
    ...service(name, 0.25, 0.5, [1, 1]),
    budget: { minAvailable: 1 },
  })),
];
export const SCALED = WORKLOADS.filter(({ least, most }) => least < most);
export const JOB = { cpu: 1, memoryGi: 2, minutes: 20 };

/** One every ten minutes, and a batch at two in the night. */
export const jobsAt = (minute: number): number => (minute === 120 ? 24 : Number(minute % 10 === 0));

function synthetic(index: number): number[] {
  return Array.from({ length: DAY_MINUTES }, (_, minute) => {
    const cycle = (1 - Math.cos((2 * Math.PI * (minute - 150 - 45 * index)) / DAY_MINUTES)) / 2;
    const ripple = 0.06 * Math.sin(minute / (9 + 4 * index)) + 0.04 * Math.sin(minute / (2 + index));
    const burst = (minute + 97 * index) % 360 < 25 ? 0.3 : 0;
    return SCALED[index]?.holdsTasks ? burst * 3 : cycle * (0.85 + ripple) + burst / 2;
  });
}

/** The first day of each trace that has one, as a share of its 99th percentile. */
function traced(folder: string): number[][] {
  const files = readdirSync(folder).filter((name) => name.endsWith('.csv'));
  const days = files
    .sort()
    .map((name) => demandOf(readTrace(readFileSync(join(folder, name)), { days: 1 }), { speed: 1, days: 1 }).arrivals);
  return days
    .filter(({ length }) => length >= DAY_MINUTES * 60)
    .map((seconds) => {
      const minutes = Array.from({ length: DAY_MINUTES }, (_, minute) =>
        seconds.subarray(minute * 60, minute * 60 + 60).reduce((a, b) => a + b),
      );
      const peak = quantile(minutes, 0.99);
      return minutes.map((arrivals) => arrivals / peak);
    });
}

/** For each scaled workload, the replicas that each minute needs. */
export function replicasByMinute(folder: string | undefined): number[][] {
  const traces = folder === undefined ? [] : traced(folder);
  if (folder !== undefined && traces.length === 0) throw new RangeError(`${folder} has no .csv trace of a day or more`);
  return SCALED.map(({ least, most }, index) =>
    (traces[index % traces.length] ?? synthetic(index)).map((share) =>
      Math.max(least, Math.round(most * Math.min(1, share))),
    ),
  );
}

const resourcesOf = ({ cpu, memoryGi }: typeof NODE): object => ({
  requests: { cpu: `${cpu * 1000}m`, memory: `${memoryGi * 1024}Mi` },
});

export function templateOf(name: string, size: typeof NODE, podSpec: object): object {
  const containers = [{ name: 'main', image: 'main', resources: resourcesOf(size) }];
  return { metadata: { labels: { app: name } }, spec: { containers, ...podSpec } };
}

export function manifestsOf(workload: Workload, onPool: object): object[] {
  const { name, kind, least, budget, placement } = workload;
  const selector = { matchLabels: { app: name } };
  const spread = {
    labelSelector: selector,
    topologyKey: 'topology.kubernetes.io/zone',
    maxSkew: 8,
    whenUnsatisfiable: 'DoNotSchedule',
    nodeTaintsPolicy: 'Honor',
  };
  const apart = [{ labelSelector: selector, topologyKey: 'kubernetes.io/hostname' }];
  const rules = {
    'spread over zones': { topologySpreadConstraints: [spread] },
    'one on a node': { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } } },
  };
  const template = templateOf(name, workload, { ...onPool, ...(placement && rules[placement]) });
  return [
    { apiVersion: 'apps/v1', kind, metadata: { name }, spec: { replicas: least, selector, template } },
    ...(budget
      ? [{ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name }, spec: { selector, ...budget } }]
      : []),
  ];
}

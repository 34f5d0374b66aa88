// The time of one node evaluation at 1,000 and 10,000 pods: the observer's summary, then the decision.
import { cpus } from 'node:os';
import { projectNode, projectPod, projectWorkload, summarise } from '@tideline/workloads/nodes';
import type { NodeScaler } from '@tideline/api/node-scaler';
import type { ClusterRecords, Instance, RawPod } from '@tideline/workloads/nodes';
import { decideNodes } from '@tideline/scaling/nodes';

const PODS_PER_WORKLOAD = 10;
const PODS_PER_NODE = 20;
const ROUNDS = 15;
const ZONE = 'topology.kubernetes.io/zone';
const ALLOCATABLE = { cpu: 16, memory: '64Gi', pods: 110 };
const READY = { conditions: [{ type: 'Ready', status: 'True' }] };
const NOW = '2027-01-01T00:00:00Z';

const meta = (name: string): RawPod['metadata'] => ({
  name,
  namespace: 'bench',
  uid: name,
  resourceVersion: '1',
  creationTimestamp: NOW,
});
const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

const scalerOf = (consolidating: boolean): NodeScaler => ({
  apiVersion: 'tideline.dev/v1alpha1',
  kind: 'NodeScaler',
  metadata: meta('pool'),
  spec: {
    provider: {},
    maxNodes: 5000,
    podsPerNode: 110,
    node: { allocatable: ALLOCATABLE },
    ...(consolidating && { consolidation: {} }),
  },
});

/** Each workload has one of 56 sizes, every tenth keeps its pods apart, and every seventh spreads them over the zones. */
function specOf(workload: number): RawPod['spec'] {
  const requests = { cpu: `${100 * (1 + (workload % 8))}m`, memory: `${256 * (1 + (workload % 7))}Mi` };
  const term = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: `app-${workload}` } } };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: workload % 10 ? [] : [term] } };
  const spread = { ...term, topologyKey: ZONE, maxSkew: 2, whenUnsatisfiable: 'DoNotSchedule' };
  return {
    containers: [{ resources: { requests } }],
    affinity,
    topologySpreadConstraints: workload % 7 ? [] : [spread],
  };
}

/** Half of each workload's pods are pending; or, to consolidate, all are placed, on nodes that they half fill. */
function clusterOf(pods: number, consolidating: boolean): { records: ClusterRecords; instances: Instance[] } {
  const pendingEvery = consolidating ? 1 : 2;
  const nodeCount = pods / pendingEvery / PODS_PER_NODE;
  const kind = { apiVersion: 'apps/v1', kind: 'StatefulSet' };
  const owners = times(pods / PODS_PER_WORKLOAD, (index) =>
    projectWorkload(kind, {
      metadata: meta(`app-${index}`),
      spec: { replicas: PODS_PER_WORKLOAD, template: { spec: specOf(index) } },
    }),
  );
  const records = times(pods, (index) => {
    const workload = Math.floor(index / PODS_PER_WORKLOAD);
    const app = `app-${workload}`;
    const metadata = { ...meta(`pod-${index}`), labels: { app }, ownerReferences: [{ ...kind, name: app, uid: app }] };
    const nodeName = index % pendingEvery ? undefined : `node-${(index / pendingEvery) % nodeCount}`;
    return projectPod({ metadata, spec: { ...specOf(workload), nodeName }, status: nodeName ? READY : {} }) ?? [];
  });
  const nodes = times(nodeCount, (index) => {
    const labels = { 'kubernetes.io/hostname': `node-${index}`, [ZONE]: `zone-${index % 3}` };
    return projectNode({
      metadata: { ...meta(`node-${index}`), labels },
      status: { ...READY, allocatable: ALLOCATABLE },
    });
  });
  const instances = nodes.map(({ name }) => ({
    id: name,
    providerId: undefined,
    nodeName: name,
    joined: true,
    error: undefined,
  }));
  return { records: { pods: records.flat(), nodes, owners }, instances };
}

// Processor time rather than the wall clock, so that a busy machine skews the ratio less.
function medianMs(work: () => unknown): number {
  const samples = times(ROUNDS, () => {
    const before = process.threadCpuUsage();
    for (let repeat = 0; repeat < 5; repeat++) work();
    const { user, system } = process.threadCpuUsage(before);
    return (user + system) / 5000;
  });
  return samples.sort((a, b) => a - b)[ROUNDS >> 1] ?? NaN;
}

function measure(pods: number, consolidating: boolean): { summaryMs: number; decisionMs: number; outcome: string } {
  const { records, instances } = clusterOf(pods, consolidating);
  const nowMs = Date.parse(NOW);
  const pool = { scaler: scalerOf(consolidating), size: instances.length, instances };
  const summary = (): ReturnType<typeof summarise> => summarise(records, pool, [], nowMs);
  const { policy, observation } = summary();
  const question = { policy, observation: { ...observation, size: instances.length, stale: false } };
  const decide = (): ReturnType<typeof decideNodes> => decideNodes(question, nowMs);
  const { demand, wanted, action } = decide().answer;
  if (demand !== pods) throw new Error(`${pods} pods were counted as ${demand}`);
  if (consolidating && !action?.instances.length) throw new Error('no node was found to do without');
  const outcome = consolidating ? `${action?.instances.length} nodes steered` : `${wanted} nodes wanted`;
  return { summaryMs: medianMs(summary), decisionMs: medianMs(decide), outcome };
}

console.log(`Node ${process.versions.node}, ${cpus().length} x ${cpus()[0]?.model}`);
for (const consolidating of [false, true]) {
  measure(1000, consolidating);
  const [small, large] = [measure(1000, consolidating), measure(10_000, consolidating)];
  for (const [pods, { summaryMs, decisionMs, outcome }] of [
    [1000, small],
    [10_000, large],
  ] as const) {
    console.log(`${pods} pods, ${outcome}: summary ${summaryMs.toFixed(1)} ms, decision ${decisionMs.toFixed(1)} ms`);
  }
  const ratio = (part: 'summaryMs' | 'decisionMs'): string => (large[part] / small[part]).toFixed(1);
  console.log(`For 10 times the pods: summary ${ratio('summaryMs')} times, decision ${ratio('decisionMs')} times`);
}

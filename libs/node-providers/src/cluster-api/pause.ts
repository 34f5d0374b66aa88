import type { Cluster, Pool, PoolKind } from './objects.ts';

const PAUSED_ANNOTATION = 'cluster.x-k8s.io/paused';
const MANAGED_BY_ANNOTATION = 'cluster.x-k8s.io/replicas-managed-by';

const TOPOLOGY = {
  MachineDeployment: { list: 'machineDeployments', label: 'topology.cluster.x-k8s.io/deployment-name' },
  MachinePool: { list: 'machinePools', label: 'topology.cluster.x-k8s.io/pool-name' },
} as const;

function dictated(kind: PoolKind, { metadata }: Pool, cluster: Cluster): string | undefined {
  const { list, label } = TOPOLOGY[kind];
  const entry = cluster.spec?.topology?.workers?.[list]?.find(({ name }) => name === metadata.labels?.[label]);
  if (entry?.replicas === undefined) return undefined;
  return (
    `Cluster ${cluster.metadata.name} would put ${kind} ${metadata.name} back to ${String(entry.replicas)}; ` +
    `remove replicas from the entry "${entry.name}" of its spec.topology.workers.${list}`
  );
}

function pauseOfPool(kind: PoolKind, { metadata }: Pool): string | undefined {
  const { name, annotations = {}, deletionTimestamp } = metadata;
  if (deletionTimestamp) return `${kind} ${name} is being deleted`;
  // A MachineDeployment's `spec.paused` stops only its rollouts, and it goes on scaling.
  if (PAUSED_ANNOTATION in annotations) return `${kind} ${name} is paused by the annotation ${PAUSED_ANNOTATION}`;
  if (kind !== 'MachinePool' || (annotations[MANAGED_BY_ANNOTATION] ?? 'false') === 'false') return undefined;
  return `MachinePool ${name} follows another autoscaler; turn that off and remove the annotation ${MANAGED_BY_ANNOTATION}`;
}

/** Why Cluster API would ignore a new size, or undo it. */
export function pauseOf(kind: PoolKind, pool: Pool, cluster: Cluster | undefined): string | undefined {
  if (cluster?.spec?.paused) return `Cluster ${cluster.metadata.name} is paused`;
  return pauseOfPool(kind, pool) ?? (cluster && dictated(kind, pool, cluster));
}

import { clusterApiPoolOf, type ClusterApiSettings } from '@tideline/api/node-scaler';
import type { CallOptions, KubeClient, Resource } from '@tideline/kube';
import { ProviderError } from '../provider.ts';
import { infrastructureOf, type Cluster, type Machine, type Pool, type PoolKind } from './objects.ts';
import { pauseOf } from './pause.ts';

export const DELETE_ANNOTATION = 'cluster.x-k8s.io/delete-machine';

const VERSIONS = ['cluster.x-k8s.io/v1beta2', 'cluster.x-k8s.io/v1beta1'];
const DEPLOYMENT_LABEL = 'cluster.x-k8s.io/deployment-name';
const POOL_LABEL = 'cluster.x-k8s.io/pool-name';
const MAX_LABEL_LENGTH = 63;
// A MachinePool's infrastructure provider picks what to delete. AWS's has Machines too, but ignores the annotation.
const HONORING_KINDS = new Set(['AzureMachinePool', 'DockerMachinePool', 'DevMachinePool']);

/** A pool and its machines, as read in one go. */
export interface Snapshot {
  kind: PoolKind;
  resources: { pools: Resource; machines: Resource };
  pool: Pool;
  size: number;
  /** The Machines that are not on their way out. */
  staying: Machine[];
  /** The provider ids of a MachinePool's instances that have no Machine. */
  bare: string[];
  paused: string | undefined;
  indivisible: string | undefined;
}

export const markOf = (machine: Machine): string | undefined => machine.metadata.annotations?.[DELETE_ANNOTATION];

function siblingOf({ apiVersion }: Resource, kind: 'Machine' | 'Cluster'): Resource {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true };
}

async function listMachines(kube: KubeClient, pools: Resource, pool: Pool, call: CallOptions): Promise<Machine[]> {
  const { namespace, name, uid } = pool.metadata;
  const list = (labelSelector: string): Promise<Machine[]> =>
    kube.list<Machine>(siblingOf(pools, 'Machine'), { namespace, labelSelector }, call);
  const selector = pool.status?.selector ?? '';
  if (pools.kind === 'MachineDeployment') return list(selector === '' ? `${DEPLOYMENT_LABEL}=${name}` : selector);
  // The label holds a hash of a name that is too long for it.
  const labelled = await list(name.length > MAX_LABEL_LENGTH ? POOL_LABEL : `${POOL_LABEL}=${name}`);
  return labelled.filter(({ metadata }) => metadata.ownerReferences?.some((owner) => owner.uid === uid));
}

function stayingOf(machines: Machine[], size: number): Machine[] {
  const live = machines.filter(({ metadata }) => !metadata.deletionTimestamp);
  // Between a lowered count and the deletion, the marked Machines are as good as gone.
  const going = new Set(
    live.filter((machine) => markOf(machine) !== undefined).slice(0, Math.max(0, live.length - size)),
  );
  return live.filter((machine) => !going.has(machine));
}

function bareOf({ spec }: Pool, machines: Machine[]): string[] {
  const represented = new Set(machines.map((machine) => machine.spec?.providerID));
  return (spec?.providerIDList ?? []).filter((id) => !represented.has(id));
}

/** Whether the pool is one that has Machines and deletes the annotated ones, whatever it holds now. */
export function honorsDeletion(pool: Pool, { machinePool, honorsDeleteMachine }: ClusterApiSettings): boolean {
  return machinePool === undefined || (honorsDeleteMachine ?? HONORING_KINDS.has(infrastructureOf(pool)?.kind ?? ''));
}

function indivisibilityOf(pool: Pool, bare: string[], settings: ClusterApiSettings): string | undefined {
  const kind = infrastructureOf(pool)?.kind ?? 'its infrastructure provider';
  const because = (why: string): string =>
    `MachinePool ${pool.metadata.name} can shrink only to zero: ${why}, so a busy node might go instead of an idle one`;
  if (bare.length > 0) return because('it has instances without a Machine');
  if (honorsDeletion(pool, settings)) return undefined;
  return because(`${kind} is not known to honor ${DELETE_ANNOTATION}`);
}

async function discover(kube: KubeClient, kind: PoolKind): Promise<Resource> {
  for (const version of VERSIONS) {
    const resource = await kube.discover(version, kind);
    if (resource) return resource;
  }
  throw new ProviderError('ProviderRefused', `the cluster has no kind ${kind} in ${VERSIONS.join(' or ')}`);
}

export async function snapshotOf(kube: KubeClient, settings: ClusterApiSettings, call: CallOptions): Promise<Snapshot> {
  const { kind, namespace, name } = clusterApiPoolOf(settings);
  const pools = await discover(kube, kind);
  const pool = await kube.get<Pool>(pools, { namespace, name }, call);
  if (!pool) throw new ProviderError('ProviderRefused', `there is no ${kind} ${namespace}/${name}`);
  const { clusterName, replicas: size = 0 } = pool.spec ?? {};
  const [machines, cluster] = await Promise.all([
    listMachines(kube, pools, pool, call),
    clusterName ? kube.get<Cluster>(siblingOf(pools, 'Cluster'), { namespace, name: clusterName }, call) : undefined,
  ]);
  const resources = { pools, machines: siblingOf(pools, 'Machine') };
  const common = { kind, resources, pool, size, paused: pauseOf(kind, pool, cluster) };
  if (kind === 'MachineDeployment')
    return { ...common, staying: stayingOf(machines, size), bare: [], indivisible: undefined };
  const bare = bareOf(pool, machines);
  const indivisible = indivisibilityOf(pool, bare, settings);
  // A MachinePool lists its instances until they are gone.
  if (size === 0) return { ...common, staying: [], bare: [], indivisible };
  return { ...common, staying: stayingOf(machines, size), bare, indivisible };
}

// Stands in for kubelets, a cloud controller and the scheduler, through outages and restores.
import { setTimeout as sleep } from 'node:timers/promises';
import type { SimulatedGroup } from '../node-provider/index.ts';
import { simulatedNode, type Cluster, type Namespace, type NodeOptions, type Pod } from '../stack/index.ts';
import type { DemandHistory } from './load.ts';

export interface Pool {
  name: string;
  group: SimulatedGroup;
  /** Its demand never falls, so that buying twice shows at once. */
  rising: boolean;
  /** How many pods come and go. Each wants a node, as does the one pod that stays. */
  demand: DemandHistory;
  /** The node of that pod. */
  busy?: string;
}

export const isIn = (pool: string) => (one: Pod) => one.metadata.labels?.pool === pool;

interface World {
  cluster: Cluster;
  namespace: Namespace;
  pools: Pool[];
  machines: Map<string, NodeOptions>;
}

/** Gives each waiting pod a free node, and deletes those that a restore brought back on a machine that has gone. */
function placePods(
  { cluster, namespace, machines }: World,
  pool: Pool,
  pods: Pod[],
  open: string[],
): Promise<unknown>[] {
  const free = open.filter((node) => pool.group.machines.has(node) && !pods.some(({ spec }) => spec.nodeName === node));
  const own = pods.filter(isIn(pool.name));
  const lost = own.filter(({ spec }) => spec.nodeName && !machines.has(spec.nodeName));
  if (lost.length > 0) pool.demand.revive(own.length - lost.length);
  const placed = own.filter(({ spec }) => !spec.nodeName).slice(0, free.length);
  return [
    ...lost.map(({ metadata }) => namespace.delete('Pod', metadata.name)),
    ...placed.map(({ metadata: { name } }, index) =>
      cluster.request('POST', `/api/v1/namespaces/${namespace.name}/pods/${name}/binding`, {
        body: { apiVersion: 'v1', kind: 'Binding', metadata: { name }, target: { name: free[index] } },
      }),
    ),
  ];
}

export async function keepWorld(world: World, signal: AbortSignal): Promise<void> {
  const { cluster, namespace, pools, machines } = world;
  const [nodes, pods] = await Promise.all([cluster.watch('Node'), namespace.watch<Pod>('Pod')]);
  while (!signal.aborted) {
    const names = new Set(nodes.items().map(({ metadata }) => metadata.name));
    const open = nodes.items().flatMap(({ metadata, spec }) => (spec.unschedulable ? [] : metadata.name));
    await Promise.allSettled([
      ...pools.flatMap((pool) => placePods(world, pool, pods.items(), open)),
      ...[...machines].flatMap(([name, options]) =>
        names.has(name) ? [] : cluster.create(simulatedNode(name, options)),
      ),
      ...[...names].flatMap((name) => (machines.has(name) ? [] : cluster.delete('Node', name))),
    ]);
    await sleep(300);
  }
  for (const watch of [nodes, pods]) watch.stop();
}

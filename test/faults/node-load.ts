import { startSimulatedProvider } from '../node-provider/index.ts';
import { eventually } from '../stack/index.ts';
import type { Kubelet, Namespace, NodeOptions, Pod } from '../stack/index.ts';
import type { Installation } from './installation.ts';
import { createDemandHistory, type Load, type Violate } from './load.ts';
import { isIn, keepWorld, type Pool } from './node-world.ts';

const MAX_NODES = 60;
const nodesFor = (replicas: number): number => Math.min(MAX_NODES, replicas + 1);

function podOn(pool: string, name: string, nodeName?: string): object {
  const onPool = { nodeName, nodeSelector: { pool }, tolerations: [{ key: pool, operator: 'Exists' }] };
  const spec = { ...onPool, terminationGracePeriodSeconds: 0, containers: [{ name: 'main', image: 'busy' }] };
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, labels: nodeName ? {} : { pool } }, spec };
}

async function setPods(namespace: Namespace, pool: string, count: number): Promise<void> {
  const wanted = new Set(Array.from({ length: count }, (_, index) => `${pool}-${index}`));
  const present = new Set((await namespace.list('Pod', `pool=${pool}`)).map(({ metadata }) => metadata.name));
  for (const name of wanted.difference(present)) await namespace.create(podOn(pool, name));
  for (const name of present.difference(wanted)) await namespace.delete('Pod', name);
}

/** The provider's side of each purchase and removal, which is where they are judged. */
function judgedMachines(
  pools: Pool[],
  machines: Map<string, NodeOptions>,
  violate: Violate,
): Pick<Kubelet, 'addNode' | 'removeNode'> {
  const poolOf = (node: string): Pool => pools.find(({ name }) => node.startsWith(`${name}-`))!;
  return {
    async addNode(node, options = {}) {
      const { name, group, demand } = poolOf(node);
      const most = nodesFor(Math.max(...demand.recent()));
      if (group.machines.size > most)
        violate(`${name} grew to ${group.machines.size} nodes, and wanted ${most} at most`);
      machines.set(node, options);
    },
    async removeNode(node) {
      const { name, group, demand, busy } = poolOf(node);
      const least = nodesFor(Math.min(...demand.recent()));
      if (group.machines.size < least)
        violate(`${name} shrank to ${group.machines.size} nodes, and wanted at least ${least}`);
      if (node === busy) violate(`${name} removed ${node}, which ran a pod`);
      machines.delete(node);
    },
  };
}

function nodeScaler(name: string, address: string, node: object): object {
  const provider = { externalGrpc: { address, nodeGroup: name } };
  const spec = {
    provider,
    node,
    minNodes: 1,
    maxNodes: MAX_NODES,
    podsPerNode: 1,
    hold: '1s',
    backoff: { max: '10s' },
  };
  return { apiVersion: 'tideline.dev/v1alpha1', kind: 'NodeScaler', metadata: { name }, spec };
}

/** NodeScalers on a simulated provider, each with one busy node and pods that want the others. */
export async function startNodeLoad({ cluster }: Installation, count: number, violate: Violate): Promise<Load> {
  const namespace = await cluster.newNamespace('nodes');
  const pools: Pool[] = [];
  const machines = new Map<string, NodeOptions>();
  const stopped = new AbortController();
  const provider = await startSimulatedProvider(judgedMachines(pools, machines, violate));
  const keeping = keepWorld({ cluster, namespace, pools, machines }, stopped.signal);

  for (let index = 0; index < count; index++) {
    const name = `pool${index}`;
    const node = { labels: { pool: name }, taints: [{ key: name, effect: 'NoSchedule' }] };
    const pool: Pool = {
      name,
      group: provider.addGroup(name, { node }),
      rising: index % 2 === 0,
      demand: createDemandHistory(0),
    };
    pools.push(pool);
    await cluster.apply(nodeScaler(name, provider.address, node));
    await eventually(() => pool.group.machines.size > 0);
    [pool.busy] = pool.group.machines.keys();
    await namespace.create(podOn(name, name, pool.busy));
  }

  async function troubleOf({ name, group }: Pool): Promise<string[]> {
    const wanted = nodesFor((await namespace.list('Pod', `pool=${name}`)).length);
    if (group.machines.size !== wanted) return [`${name} has ${group.machines.size} nodes, not ${wanted}`];
    const cordoned = (await cluster.list('Node', `pool=${name}`)).filter(({ spec }) => spec.unschedulable);
    return cordoned.map(({ metadata }) => `${metadata.name} is still cordoned`);
  }

  return {
    unit: 'purchases and removals of nodes',
    everyMs: Math.max(500, 10_000 / count),
    changes: () => pools.reduce((sum, { group }) => sum + group.calls.length, 0),
    stir(dice) {
      const { name, rising, demand } = dice.pick(pools);
      const replicas = rising ? demand.latest + 1 : dice.between(0, 4);
      return demand.change(replicas, () => setPods(namespace, name, replicas));
    },
    async rewind(snapshot) {
      const pods = await snapshot<Pod['spec']>(`pods/${namespace.name}`);
      for (const { name, demand } of pools) demand.revive(pods.filter(isIn(name)).length);
    },
    unsettled: async () => (await Promise.all(pools.map(troubleOf))).flat(),
    async stop() {
      stopped.abort();
      await Promise.all([keeping, provider.stop()]);
    },
  };
}

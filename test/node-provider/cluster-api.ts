import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterAccess, Kubelet, KubeObject } from '../stack/index.ts';
import { defineClusterApi, type ClusterApiRelease } from './cluster-api-definitions.ts';
import { clusterApiObjects, DEPLOYMENT_LABEL, type ClusterApiObjects } from './cluster-api-objects.ts';

type Pool = KubeObject<{ replicas: number; providerIDList?: string[] }>;

export interface ClusterApi extends ClusterApiObjects {
  addDeployment(name: string): Promise<unknown>;
  stop(): Promise<void>;
}

const SCHEME = 'stand-in://';

/**
 * Cluster API's kinds, and a stand-in for their controllers in the namespace `default`, with a simulated Node for
 * each replica. A MachineDeployment loses its annotated Machines first, and then the oldest. A MachinePool has no
 * Machines, and loses its oldest instances.
 */
export async function startClusterApi(
  cluster: ClusterAccess,
  kubelet: Pick<Kubelet, 'addNode' | 'removeNode'>,
  release: ClusterApiRelease = { version: 'v1beta2' },
): Promise<ClusterApi> {
  await defineClusterApi(cluster, release.version, release.folder);
  const objects = clusterApiObjects(cluster, release);
  const apiVersion = `cluster.x-k8s.io/${release.version}`;
  const stopping = new AbortController();
  let serial = 0;

  async function reconcileDeployment(deployment: Pool): Promise<void> {
    const { metadata, spec } = deployment;
    const machines = await cluster.list(`${apiVersion}/Machine`, `${DEPLOYMENT_LABEL}=${metadata.name}`);
    for (let count = machines.length; count < spec.replicas; count++) {
      const name = `${metadata.name}-${++serial}`;
      await objects.addMachine(deployment, name, SCHEME + name);
      await kubelet.addNode(`node-${name}`, { providerId: SCHEME + name });
      await objects.setStatus('Machine', name, { nodeRef: { name: `node-${name}` } });
    }
    const rank = (machine: KubeObject): number =>
      machine.metadata.annotations?.['cluster.x-k8s.io/delete-machine'] ? 0 : 1;
    const surplus = machines
      .toSorted((a, b) => rank(a) - rank(b))
      .slice(0, Math.max(0, machines.length - spec.replicas));
    for (const name of surplus.map((machine) => machine.metadata.name)) {
      await kubelet.removeNode(`node-${name}`);
      await cluster.delete(`${apiVersion}/Machine`, name);
    }
  }

  async function reconcilePool({ metadata, spec: { replicas, providerIDList = [] } }: Pool): Promise<void> {
    if (providerIDList.length === replicas) return;
    const names = providerIDList.map((id) => id.slice(SCHEME.length));
    while (names.length < replicas) {
      const name = `${metadata.name}-${++serial}`;
      names.push(name);
      await kubelet.addNode(`node-${name}`, { providerId: SCHEME + name });
    }
    for (const name of names.splice(0, names.length - replicas)) await kubelet.removeNode(`node-${name}`);
    await objects.patch('MachinePool', metadata.name, { spec: { providerIDList: names.map((name) => SCHEME + name) } });
    await objects.setStatus('MachinePool', metadata.name, {
      nodeRefs: names.map((name) => ({ name: `node-${name}` })),
    });
  }

  async function run(): Promise<void> {
    while (!stopping.signal.aborted) {
      for (const each of await cluster.list<Pool>(`${apiVersion}/MachineDeployment`)) await reconcileDeployment(each);
      for (const each of await cluster.list<Pool>(`${apiVersion}/MachinePool`)) await reconcilePool(each);
      await sleep(200);
    }
  }

  const running = run();
  return {
    ...objects,
    addDeployment: (name) => objects.addPool('MachineDeployment', name),
    async stop() {
      stopping.abort();
      await running;
    },
  };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, type ClusterAccess, type Kubelet, type KubeObject } from '../stack/index.ts';

const API_VERSION = 'cluster.x-k8s.io/v1beta2';
const DEPLOYMENT_LABEL = 'cluster.x-k8s.io/deployment-name';

type MachineDeployment = KubeObject<{ replicas: number }>;

export interface ClusterApi {
  addDeployment(name: string): Promise<unknown>;
  stop(): Promise<void>;
}

function definition(kind: string, version: string, subresources?: object): object {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.cluster.x-k8s.io` },
    spec: {
      group: 'cluster.x-k8s.io',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema, subresources }],
    },
  };
}

/** Installs minimal definitions of MachineDeployment and Machine. */
export async function defineClusterApi(cluster: ClusterAccess, version: string): Promise<void> {
  const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };
  await cluster.apply([definition('MachineDeployment', version, { scale }), definition('Machine', version)]);
  for (const kind of ['MachineDeployment', 'Machine'])
    await eventually(() => cluster.list(`cluster.x-k8s.io/${version}/${kind}`));
}

/**
 * Those kinds, and a stand-in for their controllers in the namespace `default`: one Machine and one
 * simulated Node for each replica. On the way down, annotated Machines go first and then the oldest.
 */
export async function startClusterApi(
  cluster: ClusterAccess,
  kubelet: Pick<Kubelet, 'addNode' | 'removeNode'>,
): Promise<ClusterApi> {
  await defineClusterApi(cluster, 'v1beta2');
  const stopping = new AbortController();
  let serial = 0;

  async function reconcile({ metadata, spec }: MachineDeployment): Promise<void> {
    const machines = await cluster.list(`${API_VERSION}/Machine`, `${DEPLOYMENT_LABEL}=${metadata.name}`);
    for (let count = machines.length; count < spec.replicas; count++) {
      const name = `${metadata.name}-${++serial}`;
      const providerID = `stand-in://${name}`;
      const labels = { [DEPLOYMENT_LABEL]: metadata.name };
      await cluster.create({
        apiVersion: API_VERSION,
        kind: 'Machine',
        metadata: { name, labels },
        spec: { providerID },
      });
      await kubelet.addNode(`node-${name}`, { providerId: providerID });
      await cluster.patch(`${API_VERSION}/Machine`, name, { status: { nodeRef: { name: `node-${name}` } } });
    }
    const rank = (machine: KubeObject): number =>
      machine.metadata.annotations?.['cluster.x-k8s.io/delete-machine'] ? 0 : 1;
    const surplus = machines
      .toSorted((a, b) => rank(a) - rank(b))
      .slice(0, Math.max(0, machines.length - spec.replicas));
    for (const {
      metadata: { name },
    } of surplus) {
      await kubelet.removeNode(`node-${name}`);
      await cluster.delete(`${API_VERSION}/Machine`, name);
    }
  }

  async function run(): Promise<void> {
    while (!stopping.signal.aborted) {
      for (const each of await cluster.list<MachineDeployment>(`${API_VERSION}/MachineDeployment`))
        await reconcile(each);
      await sleep(200);
    }
  }

  const running = run();
  return {
    addDeployment: (name) =>
      cluster.create({ apiVersion: API_VERSION, kind: 'MachineDeployment', metadata: { name }, spec: { replicas: 0 } }),
    async stop() {
      stopping.abort();
      await running;
    },
  };
}

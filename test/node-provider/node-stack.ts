import { startCluster, startKubelet, startService } from '../stack/index.ts';
import type { Cluster, Kubelet, KubeletOptions, Namespace, NodeOptions, Service } from '../stack/index.ts';
import { accountFor } from './rbac.ts';
import {
  startSimulatedProvider,
  type GroupOptions,
  type SimulatedGroup,
  type SimulatedProvider,
} from './simulated-provider.ts';

export interface PoolSpec {
  node?: NodeOptions;
  [field: string]: unknown;
}

export interface SimulatedPool {
  group: SimulatedGroup;
  home: Namespace;
  /** What a pod's spec needs to run on the pool, and nowhere else. */
  onPool: { nodeSelector: Record<string, string>; tolerations: object[] };
}

export interface NodeStack {
  cluster: Cluster;
  kubelet: Kubelet;
  provider: SimulatedProvider;
  /** The observer, the actuator and the decider. */
  services: Service[];
  /** A pool that only its own pods select and tolerate, so that pools run side by side. Pools of one `tenant` share theirs. */
  addPool(name: string, spec?: PoolSpec, options?: GroupOptions & { tenant?: string }): Promise<SimulatedPool>;
  stop(): Promise<void>;
}

/** The real API server, scheduler and controllers, with simulated nodes and Tideline under the rights that it ships with. */
export async function startNodeStack(options: KubeletOptions & { controllers?: string[] } = {}): Promise<NodeStack> {
  const cluster = await startCluster({
    scheduler: true,
    controllerManager: { controllers: options.controllers ?? [] },
    audit: true,
  });
  const kubelet = await startKubelet(cluster, { ...options, nodes: [] });
  const provider = await startSimulatedProvider(kubelet);
  const [decider, actuator] = await Promise.all([
    startService('decider'),
    startService('actuator', { cluster: await accountFor(cluster, 'actuator') }),
  ]);
  const args = ['--decider', decider.address, '--actuator', actuator.address];
  const observer = await startService('observer', { cluster: await accountFor(cluster, 'observer'), args });
  const services = [observer, actuator, decider];

  return {
    ...{ cluster, kubelet, provider, services },
    async addPool(name, spec = {}, { tenant = name, ...groupOptions } = {}) {
      const node = {
        taints: [{ key: tenant, effect: 'NoSchedule' }],
        ...spec.node,
        labels: { pool: tenant, ...spec.node?.labels },
      };
      const group = provider.addGroup(name, { ...groupOptions, node: { ...node, ...groupOptions.node } });
      const home = await cluster.newNamespace(name);
      const externalGrpc = { address: provider.address, nodeGroup: name };
      await cluster.apply({
        apiVersion: 'tideline.dev/v1alpha1',
        kind: 'NodeScaler',
        metadata: { name },
        spec: { hold: '2s', ...spec, node, provider: { externalGrpc } },
      });
      return {
        group,
        home,
        onPool: { nodeSelector: { pool: tenant }, tolerations: [{ key: tenant, operator: 'Exists' }] },
      };
    },
    async stop() {
      await Promise.all([...services.map((service) => service.kill()), provider.stop(), kubelet.stop()]);
      await cluster.stop();
    },
  };
}

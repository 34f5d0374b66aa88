import { join } from 'node:path';
import { startSimulatedProvider } from '../node-provider/index.ts';
import {
  startCluster,
  startJaeger,
  startKubelet,
  startRedis,
  startTideline,
  toolPath,
  type Cluster,
  type Jaeger,
  type Kubelet,
  type RedisServer,
  type Tideline,
} from '../stack/index.ts';
import { manifests, name, podsPerNode, pool } from './workload.ts';

export interface LocalStack {
  cluster: Cluster;
  kubelet: Kubelet;
  redis: RedisServer;
  jaeger: Jaeger;
  tideline: Tideline;
  /** What the user may want to open or copy, by label. */
  links: Record<string, string>;
  stop(): Promise<void>;
}

/** Starts everything that the demo runs on. Whatever has started dies with this process. */
export async function startLocalStack(say: (line: string) => void): Promise<LocalStack> {
  say('Starting etcd, the API server, controller manager and scheduler, Redis and Jaeger');
  const [cluster, redis, jaeger] = await Promise.all([
    startCluster({ controllerManager: true, scheduler: true }),
    startRedis(),
    startJaeger(),
  ]);
  const consumer = { command: process.execPath, args: [join(import.meta.dirname, 'consumer.ts')] };
  const kubelet = await startKubelet(cluster, {
    nodes: [],
    startupMs: 1000,
    run: ({ metadata }) => (metadata.labels?.app === name ? consumer : undefined),
  });
  const provider = await startSimulatedProvider(kubelet);
  provider.addGroup(pool, { bootMs: 1000, node: { allocatable: { pods: String(podsPerNode) } } });

  say('Starting the observer, the decider and the actuator');
  const tideline = await startTideline({ cluster, mode: 'separate', env: jaeger.env });
  await cluster.apply(manifests(redis.address, provider.address));

  return {
    cluster,
    kubelet,
    redis,
    jaeger,
    tideline,
    links: {
      Jaeger: jaeger.url,
      Kubeconfig: cluster.kubeconfig,
      kubectl: await toolPath('kubectl'),
      Redis: redis.address,
      Observer: tideline.observer.address,
    },
    async stop() {
      await Promise.all([tideline.kill(), kubelet.stop()]);
      await Promise.all([provider.stop(), cluster.stop(), redis.kill(), jaeger.kill()]);
    },
  };
}

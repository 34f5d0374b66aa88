import assert from 'node:assert/strict';
import { eventually, startCluster, startService, type Cluster, type Namespace, type Service } from '../stack/index.ts';
import { install } from './install.ts';

export interface Managed {
  cluster: Cluster;
  observer: Service;
  stop(): Promise<void>;
}

/** An audited cluster with KEDA's kinds, and the three services as the component keda-manage installs them. */
export async function startManaged(observerArgs: string[] = []): Promise<Managed> {
  const cluster = await startCluster({ audit: true, crds: ['deploy/crds', 'deploy/keda-crds'] });
  const options = await install(cluster, 'keda-manage');
  const [decider, actuator] = await Promise.all([startService('decider'), startService('actuator', options.actuator)]);
  const args = ['--decider', decider.address, '--actuator', actuator.address, ...observerArgs];
  const observer = await startService('observer', { ...options.observer, args });
  return {
    cluster,
    observer,
    async stop() {
      await Promise.all([observer, decider, actuator].map((service) => service.kill()));
      await cluster.stop();
    },
  };
}

export const replicasOf = async (namespace: Namespace, name = 'mailer'): Promise<number> =>
  (await namespace.get<{ spec: { replicas: number } }>('Deployment', name)).spec.replicas;

export const untilReplicas = (namespace: Namespace, count: number, name?: string): Promise<unknown> =>
  eventually(async () => assert.equal(await replicasOf(namespace, name), count));

export const untilJobs = (namespace: Namespace, count: number): Promise<unknown> =>
  eventually(async () => assert.equal((await namespace.list('Job')).length, count));

export const eventsOf = async (namespace: Namespace): Promise<string[]> =>
  (await namespace.list<{ reason: string }>('v1/Event')).map(({ reason }) => reason);

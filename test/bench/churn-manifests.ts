// What one tenant of the churn scenario has: an object of every kind, under names that no other tenant has.
import { API_VERSION, KEDA_API_VERSION } from '@tideline/api/registry';
import { autoscaler } from '../autoscalers/index.ts';
import { scaledJob, scaledObject } from '../keda/index.ts';
import { deployment, type KubeObject } from '../stack/index.ts';

export interface Servers {
  redis: string;
  /** The origin of a server that answers as Prometheus does. */
  web: string;
  nodeProvider: string;
}

/** An object, and the merge patch that edits its spec halfway through its life. */
export interface Churned {
  manifest: KubeObject;
  edit?: object;
}

const HOUR_MS = 3_600_000;
const template = { spec: { containers: [{ name: 'main', image: 'app:1' }] } };
const PROMPT = { cooldown: '0s', scaleDown: { window: '0s' } };

const churned = (manifest: object, edit?: object): Churned => ({ manifest: manifest as KubeObject, edit });
const own = (kind: string, name: string, spec: object): object => ({
  apiVersion: API_VERSION,
  kind,
  metadata: { name },
  spec,
});

function labelled(manifest: object, labels: object): object {
  return { ...manifest, metadata: { ...(manifest as KubeObject).metadata, labels } };
}

function autoscalers(id: string, { redis, web }: Servers): Churned[] {
  const [queue, metrics, site, broken] = [`queue-${id}`, `metrics-${id}`, `site-${id}`, `broken-${id}`];
  const list = (key: string): object => ({ name: key, redis: { address: redis, key }, perReplica: 1 });
  const auth = { bearerTokenSecretRef: { name: id, key: 'token' } };
  const polled = (query: string): object[] =>
    [
      { name: 'query', prometheus: { url: web, query, auth } },
      { name: 'url', http: { url: `${web}/${query}`, valuePath: 'waiting' } },
      { name: 'plan', kubernetesResource: { name: id, key: 'plan' } },
      { name: 'pods', pods: { selector: `app=${queue}` } },
      { name: 'pushed', push: { name: id } },
    ].map((signal) => ({ ...signal, perReplica: 10 }));
  const service = { selector: { app: site }, ports: [{ port: 80 }] };
  return [
    churned({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: id }, data: { plan: '1' } }),
    churned({ apiVersion: 'v1', kind: 'Service', metadata: { name: site }, spec: service }),
    ...[queue, metrics, site].map((name) => churned(deployment(name))),
    churned(labelled(autoscaler(queue, { ...PROMPT, signals: [list(id)] }), { budget: id }), { maxReplicas: 1 }),
    churned(autoscaler(metrics, { signals: polled(id), upstream: [{ name: queue }], restoreOnDelete: true }), {
      signals: polled(`${id}-edited`),
    }),
    churned(autoscaler(site, { signals: [{ name: 'web', requests: { service: site }, perReplica: 50 }] }), {
      minReplicas: 1,
    }),
    churned(own('Reservation', id, { autoscaler: queue, replicas: 1, expiresAt: new Date(Date.now() + HOUR_MS) }), {
      replicas: 2,
    }),
    // Its target never comes, and its Redis never answers.
    churned(
      autoscaler(broken, { signals: [{ name: id, redis: { address: '127.0.0.1:1', key: id }, perReplica: 1 }] }),
      {
        maxReplicas: 2,
      },
    ),
  ];
}

function keda(id: string, { redis }: Servers): Churned[] {
  const name = `keda-${id}`;
  const triggers = [{ type: 'redis', metadata: { listName: id, listLength: '5' }, authenticationRef: { name } }];
  const spec = { secretTargetRef: [{ parameter: 'address', name: id, key: 'address' }] };
  const stringData = { token: id, address: redis };
  return [
    churned({ apiVersion: 'v1', kind: 'Secret', metadata: { name: id }, stringData }),
    churned({ apiVersion: KEDA_API_VERSION, kind: 'TriggerAuthentication', metadata: { name }, spec }),
    churned(deployment(name)),
    churned(scaledObject({ triggers }, { name }), { maxReplicaCount: 3 }),
    churned(scaledJob({ triggers, maxReplicaCount: 1 }, { name: `keda-jobs-${id}` }), { pollingInterval: 5 }),
  ];
}

/** `id` also names the tenant's Redis list, pushed value and node group. */
export function tenantObjects(id: string, servers: Servers): Churned[] {
  const signals = [{ name: 'queue', redis: { address: servers.redis, key: id } }];
  const autoscale = { maxReplicas: 1, signals: signals.map((signal) => ({ ...signal, perReplica: 5 })) };
  const jobs = { maxJobs: 1, jobTemplate: { spec: { template } }, signals };
  const night = (hours: number): object[] => [
    { dates: { start: new Date(), end: new Date(Date.now() + hours * HOUR_MS) } },
  ];
  const budget = (limit: string): object => ({
    limits: { replicas: 3 },
    members: [{ selector: { matchLabels: { [limit]: id } } }],
  });
  const pool = {
    provider: { externalGrpc: { address: servers.nodeProvider, nodeGroup: id } },
    node: { labels: { pool: id }, taints: [{ key: 'pool', effect: 'NoSchedule' }] },
    minNodes: 1,
    hold: '0s',
  };
  return [
    ...keda(id, servers),
    ...autoscalers(id, servers),
    churned(labelled(own('JobScaler', `jobs-${id}`, jobs), { shared: id }), { maxJobs: 2 }),
    churned(own('Worker', `worker-${id}`, { template, autoscale }), { autoscale: { maxReplicas: 2 } }),
    churned(labelled(deployment(`preview-${id}`, 1), { sleeps: id })),
    churned(own('SleepSchedule', id, { selector: { matchLabels: { sleeps: id } }, schedules: night(1) }), {
      schedules: night(2),
    }),
    churned(own('Budget', id, budget('budget')), { limits: { replicas: 4 } }),
    churned(own('ClusterBudget', id, budget('shared')), { limits: { replicas: 4 } }),
    churned(own('NodeScaler', id, pool), { minNodes: 0 }),
  ];
}

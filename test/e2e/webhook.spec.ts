import { createHmac } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startMetricsApi, startPrometheus } from '../servers/index.ts';
import { deployment, freePort, startCluster, startTideline } from '../stack/index.ts';
import type { Cluster, KubeObject, Namespace, Tideline } from '../stack/index.ts';

let cluster: Cluster;
let tideline: Tideline;
let port: number;

beforeAll(async () => {
  [cluster, port] = await Promise.all([startCluster(), freePort()]);
  tideline = await startTideline({ cluster, args: ['--webhook-port', String(port)] });
});

afterAll(async () => {
  await tideline.kill();
  await cluster.stop();
});

async function setUp(secret: string, replicas: number, spec: object) {
  const ns = await cluster.newNamespace();
  await ns.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { secret } });
  await ns.apply(deployment('pool', replicas));
  const base = {
    targetRef: { kind: 'Deployment', name: 'pool' },
    maxReplicas: 50,
    cooldown: '0s',
    scaleDown: { window: '0s' },
  };
  await ns.apply({
    apiVersion: 'tideline.dev/v1alpha1',
    kind: 'Autoscaler',
    metadata: { name: 'pool' },
    spec: { ...base, ...spec },
  });
  return ns;
}

const secretRef = { name: 'login', key: 'secret' };

const replicasIn = async (ns: Namespace) =>
  (await ns.get<KubeObject<{ replicas: number }>>('Deployment', 'pool')).spec.replicas;

describe('the GitHub webhook', () => {
  async function deliver(ns: Namespace, action: string, id: number, secret = 'hush') {
    const body = JSON.stringify({ action, workflow_job: { id, labels: ['self-hosted', 'gpu'] } });
    const headers = {
      'x-github-event': action === 'ping' ? 'ping' : 'workflow_job',
      'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
    };
    const response = await fetch(`http://127.0.0.1:${port}/github/${ns.name}/pool`, { method: 'POST', headers, body });
    await response.text();
    return response.status;
  }

  async function newPool() {
    const ns = await setUp('hush', 0, { githubWebhook: { secretRef, labels: ['gpu'] } });
    await expect.poll(() => deliver(ns, 'ping', 0)).toBe(200);
    return ns;
  }

  async function reserved(ns: Namespace) {
    const reservations = await ns.list<KubeObject<{ replicas: number }>>('Reservation');
    return reservations.reduce((sum, { spec }) => sum + spec.replicas, 0);
  }

  it('stores one Reservation for each signed job before it answers, and scales up and back to zero', async () => {
    const ns = await newPool();
    const ids = [1, 2, 3, 4, 5];
    expect(await deliver(ns, 'queued', 99, 'guess')).toBe(401);
    const statuses = await Promise.all([...ids, ...ids].map((id) => deliver(ns, 'queued', id)));
    expect(new Set(statuses)).toEqual(new Set([200]));
    expect(await reserved(ns)).toBe(5);
    await expect.poll(() => replicasIn(ns)).toBe(5);

    // Starts race with ends, as they would between two observers.
    await Promise.all(
      ids.flatMap((id) => ['completed', 'in_progress', 'completed'].map((action) => deliver(ns, action, id))),
    );
    expect(await reserved(ns)).toBe(0);
    await expect.poll(() => replicasIn(ns)).toBe(0);
  });

  it('reserves nothing for a job whose end came first, even after a restart', async () => {
    const ns = await newPool();
    expect(await deliver(ns, 'completed', 1)).toBe(200);
    await tideline.kill();
    await tideline.restart();
    await expect.poll(() => deliver(ns, 'queued', 1)).toBe(200);
    expect(await reserved(ns)).toBe(0);
    expect(await deliver(ns, 'queued', 2)).toBe(200);
    await expect.poll(() => replicasIn(ns)).toBe(1);
  });
});

describe.concurrent('signals', () => {
  it('follows a Prometheus query, and holds when its result is empty', async ({ expect, onTestFinished }) => {
    const prometheus = await startPrometheus();
    onTestFinished(() => prometheus.stop());
    const auth = { basic: { username: prometheus.username, passwordSecretRef: secretRef } };
    const source = { url: prometheus.url, query: 'sum(load)', auth };
    const signals = [{ name: 'load', prometheus: source, perReplica: 200, interval: '200ms' }];
    const ns = await setUp(prometheus.password, 0, { signals });
    await prometheus.expose('load{zone="a"} 500', 'load{zone="b"} 450');
    await expect.poll(() => replicasIn(ns)).toBe(5);

    const status = async () => JSON.stringify((await ns.get('Autoscaler', 'pool')).status);
    await expect.poll(status).not.toContain('NoData');
    await prometheus.expose();
    await expect.poll(status).toContain('NoData');
    expect(await replicasIn(ns)).toBe(5);

    await prometheus.expose('load 0');
    await expect.poll(() => replicasIn(ns)).toBe(0);
  });

  it('brings CPU use to its share of the requests', async ({ expect, onTestFinished }) => {
    const metrics = await startMetricsApi(cluster);
    onTestFinished(() => {
      metrics.stop();
    });
    const signals = [{ name: 'cpu', cpu: {}, utilization: 50, interval: '200ms' }];
    const ns = await setUp('unused', 2, { minReplicas: 1, signals });
    const startTime = '2020-01-01T00:00:00Z';
    const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: startTime }];
    for (const name of ['a', 'b']) {
      const spec = { containers: [{ name: 'main', image: 'web', resources: { requests: { cpu: '200m' } } }] };
      await ns.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name, labels: { app: 'pool' } }, spec });
      await ns.patch('Pod', `${name}/status`, { status: { phase: 'Running', startTime, conditions } });
    }
    for (const name of ['a', 'b']) metrics.report(ns.name, name, { main: { cpu: '300m' } });
    await expect.poll(() => replicasIn(ns)).toBe(6);
  });
});

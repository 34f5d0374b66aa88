import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ObserverService } from '@tideline/contracts/observer';
import { createClient, type Client } from '@tideline/rpc';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { autoscaler, createWorkload } from '../autoscalers/index.ts';
import { externalHpa, hpaController, startExternalMetrics } from '../hpa/index.ts';
import {
  consistently,
  deployment,
  eventually,
  freePort,
  startCluster,
  startKubelet,
  startRedis,
  startTideline,
} from '../stack/index.ts';
import type { Cluster, Kubelet, KubeObject, RedisServer, Tideline } from '../stack/index.ts';

const EAGER = { cooldown: '0s', scaleDown: { window: '0s' } };

interface OtlpSpans {
  resourceSpans: {
    resource: { attributes: { key: string; value: { stringValue: string } }[] };
    scopeSpans: { spans: { traceId: string }[] }[];
  }[];
}

const servicesByTrace = new Map<string, Set<string>>();
const collector = createServer((request, response) => {
  void request.toArray().then((chunks) => {
    for (const { resource, scopeSpans } of (JSON.parse(Buffer.concat(chunks).toString()) as OtlpSpans).resourceSpans) {
      const service = resource.attributes.find(({ key }) => key === 'service.name')!.value.stringValue;
      for (const { traceId } of scopeSpans.flatMap(({ spans }) => spans)) {
        servicesByTrace.set(traceId, (servicesByTrace.get(traceId) ?? new Set<string>()).add(service));
      }
    }
    response.setHeader('content-type', 'application/json').end('{}');
  });
});

let cluster: Cluster;
let redis: RedisServer;
let kubelet: Kubelet;
let tideline: Tideline;
let observer: Client<typeof ObserverService>;

beforeAll(async () => {
  [cluster, redis] = await Promise.all([
    startCluster({ controllerManager: hpaController(1), scheduler: true }),
    startRedis(),
  ]);
  kubelet = await startKubelet(cluster);
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  const env = {
    OTEL_TRACES_EXPORTER: 'otlp',
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(collector.address() as AddressInfo).port}`,
    OTEL_BSP_SCHEDULE_DELAY: '200',
  };
  tideline = await startTideline({ cluster, env });
  observer = createClient(ObserverService, { address: tideline.observer.address, timeoutMs: 60_000 });
});

afterAll(async () => {
  observer.close();
  await tideline.stop();
  await kubelet.stop();
  collector.close();
  await Promise.all([cluster.stop(), redis.stop()]);
});

/** A namespace in which Deployments get no pods, which spares the control plane. */
async function podless() {
  const namespace = await cluster.newNamespace();
  await namespace.apply({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'none' },
    spec: { hard: { 'count/replicasets.apps': '0' } },
  });
  return namespace;
}

describe.concurrent('an Autoscaler under tideline run', () => {
  it('sends one trace with spans of all three services over OTLP', async () => {
    const mailer = await createWorkload(await cluster.newNamespace(), redis, { backlog: 5 });
    const scaled = await eventually(
      async () => (await mailer.events()).find(({ reason }) => reason === 'ScaledUp') ?? false,
    );
    const traceId = /trace (\w+)/.exec((scaled as { message: string }).message)![1]!;
    await eventually(() => {
      expect([...(servicesByTrace.get(traceId) ?? [])].sort()).toEqual([
        'tideline-actuator',
        'tideline-decider',
        'tideline-observer',
      ]);
    });
  });

  it('ends at the same counts as the real HPA under the same load', async () => {
    const namespace = await cluster.newNamespace();
    const limits = [
      { replicas: 4, period: '1s' },
      { percent: 100, period: '1s' },
    ];
    const spec = { minReplicas: 1, maxReplicas: 14, scaleUp: { tolerance: 0.1, limits }, scaleDown: { window: '2s' } };
    const ours = await createWorkload(namespace, redis, { replicas: 1, spec, signal: { perReplica: 10 } });
    let syncs = 0;
    const metrics = await startExternalMetrics(cluster, () => (syncs++, redis.client.llen(ours.key)));
    const policies = [
      { type: 'Pods', value: 4, periodSeconds: 1 },
      { type: 'Percent', value: 100, periodSeconds: 1 },
    ];
    const behavior = { scaleUp: { policies }, scaleDown: { stabilizationWindowSeconds: 2 } };
    await namespace.apply([
      deployment('theirs', 1),
      externalHpa('theirs', { averageValue: 10, maxReplicas: 14, behavior }),
    ]);
    const theirs = () => namespace.get<KubeObject<{ replicas: number }, { replicas?: number }>>('Deployment', 'theirs');

    // A rise, a rise within the tolerance, the maximum, a fall, a fall within the tolerance, and the minimum.
    for (const [load, count] of [
      [40, 4],
      [43, 4],
      [500, 14],
      [120, 12],
      [109, 12],
      [0, 1],
    ] as const) {
      await ours.setBacklog(load);
      const syncsBefore = syncs;
      await eventually(async () => {
        expect(syncs).toBeGreaterThan(syncsBefore + 3);
        expect(await theirs()).toMatchObject({ spec: { replicas: count }, status: { replicas: count } });
        expect(await ours.replicas()).toBe(count);
      });
    }
    await namespace.delete('HorizontalPodAutoscaler', 'theirs');
    await metrics.stop();
  });

  it('counts 200 concurrent reservations once each, and deletes those that expire', async () => {
    const namespace = await podless();
    const runners = await createWorkload(namespace, redis, { backlog: 10, spec: { ...EAGER, maxReplicas: 500 } });
    const of = (id: number) => ({ namespace: namespace.name, autoscaler: 'mailer', id: `job/${id}` });
    const reserve = (id: number, lifeMs = 600_000) =>
      observer.reserve({ reservations: [{ ...of(id), replicas: 1, expiresAtMs: Date.now() + lifeMs }] });
    const ids = Array.from({ length: 200 }, (_, id) => id);

    await Promise.all([...ids, ...ids.slice(0, 50)].map((id) => reserve(id)));
    expect(await namespace.list('Reservation')).toHaveLength(200);
    await runners.untilReplicas(202);

    await observer.release({ releases: [0, 1, 1, 999].map(of) });
    await runners.untilReplicas(200);
    await reserve(2, 5000);
    await runners.untilReplicas(199);
    await eventually(async () => (await namespace.list('Reservation')).length === 197);

    const { outcomes } = await observer.reserve({
      reservations: [
        { ...of(0), replicas: 1, expiresAtMs: 5 },
        { ...of(0), autoscaler: 'absent', replicas: 1, expiresAtMs: Date.now() + 60_000 },
      ],
    });
    expect(outcomes.map(({ failure }) => failure?.code)).toEqual(['InvalidArgument', 'NotFound']);
  });

  it('refuses a target that an HPA or an older policy drives, until that is gone', async () => {
    const namespace = await cluster.newNamespace();
    await namespace.apply(externalHpa('mailer', { averageValue: 1 }));
    const older = await createWorkload(namespace, redis, { backlog: 0, spec: { minReplicas: 0 } });
    expect((await older.untilCondition('Ready', 'False', 'TargetConflict')).message).toContain(
      'HorizontalPodAutoscaler "mailer"',
    );
    await older.setBacklog(10);
    await consistently(async () => (await older.replicas()) === 0, 500);
    await namespace.delete('HorizontalPodAutoscaler', 'mailer');
    await older.untilReplicas(2);

    const spec = { targetRef: { kind: 'Deployment', name: 'mailer' } };
    const newer = await createWorkload(namespace, redis, { name: 'newer', replicas: 'none', backlog: 15, spec });
    expect((await newer.untilCondition('Ready', 'False', 'TargetConflict')).message).toContain('Autoscaler "mailer"');
    expect(await older.replicas()).toBe(2);
    await namespace.delete('Autoscaler', 'mailer');
    await eventually(async () => (await older.replicas()) === 3);
  });

  it('scales any kind that has /scale, and says when a kind has none', async () => {
    const namespace = await cluster.newNamespace();
    const mailer = await createWorkload(namespace, redis, {
      replicas: 'none',
      backlog: 35,
      spec: { targetRef: { apiVersion: 'example.com/v1', kind: 'Herd', name: 'goats' } },
    });
    await mailer.untilCondition('Ready', 'False', 'TargetKindNotFound');
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const subresources = { scale: { specReplicasPath: '.spec.heads', statusReplicasPath: '.status.heads' } };
    await cluster.apply({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'herds.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Namespaced',
        names: { kind: 'Herd', plural: 'herds' },
        versions: [{ name: 'v1', served: true, storage: true, schema, subresources }],
      },
    });
    await eventually(() =>
      namespace.apply({ apiVersion: 'example.com/v1', kind: 'Herd', metadata: { name: 'goats' }, spec: { heads: 1 } }),
    );
    await eventually(async () => (await namespace.get('example.com/v1/Herd', 'goats')).spec.heads === 7);

    await namespace.patch('Autoscaler', 'mailer', { spec: { targetRef: { apiVersion: 'v1', kind: 'ConfigMap' } } });
    await mailer.untilCondition('Ready', 'False', 'TargetNotScalable');
  });

  it('reports under dryRun, pins under a pause, and restores the original count on deletion', async () => {
    const namespace = await cluster.newNamespace();
    const mailer = await createWorkload(namespace, redis, {
      replicas: 1,
      backlog: 15,
      spec: { dryRun: true, restoreOnDelete: true },
    });
    await eventually(async () => (await mailer.status()).desiredReplicas === 3);
    expect(await mailer.replicas()).toBe(1);

    await namespace.patch('Autoscaler', 'mailer', { spec: { dryRun: null, pause: { replicas: 2 } } });
    await mailer.untilReplicas(2);
    await mailer.untilCondition('Paused', 'True');
    expect(await namespace.kubectl(['get', 'autoscalers'])).toMatch(
      /TARGET +MIN +MAX +CURRENT +DESIRED.*REASON[^]*Deployment\/mailer +(0 +)?100 +2 +2 +True +\w+/,
    );

    await namespace.delete('Autoscaler', 'mailer');
    await eventually(async () => (await namespace.find('Autoscaler', 'mailer')) === undefined);
    expect(await mailer.replicas()).toBe(1);
  });

  it('names a mistake that the API server cannot see, and scales once it is mended', async () => {
    const namespace = await cluster.newNamespace();
    const signals = (formula: string) => [{ name: 'fixed', formula }];
    const mailer = await createWorkload(namespace, redis, { spec: { signals: signals('2 + absent') } });
    expect((await mailer.untilCondition('Ready', 'False', 'InvalidPolicy')).message).toMatch(
      /^spec.signals\[0\].formula: .*absent/,
    );
    await namespace.patch('Autoscaler', 'mailer', { spec: { signals: signals('2') } });
    await mailer.untilReplicas(2);
  });

  it('falls back for a source that never connected', async () => {
    const signal = { redis: { address: `127.0.0.1:${await freePort()}`, key: 'none' } };
    const mailer = await createWorkload(await cluster.newNamespace(), redis, {
      signal,
      spec: { fallback: { after: '1s', replicas: 3 } },
    });
    await mailer.untilReplicas(3);
    await mailer.untilCondition('Fallback', 'True');
  });

  it('removes idle pods before a busy one', async () => {
    const namespace = await cluster.newNamespace();
    const stream = `${namespace.name}:stream`;
    await redis.client.xgroup('CREATE', stream, 'workers', '0', 'MKSTREAM');
    await redis.client.xadd(stream, '*', 'job', 'long');
    const signals = [
      {
        name: 'queue',
        redis: { address: redis.address, key: stream, group: 'workers' },
        perReplica: 1,
        interval: '200ms',
      },
    ];
    await namespace.apply([deployment('busy', 4), autoscaler('busy', { ...EAGER, minReplicas: 4, signals })]);
    const pods = async () =>
      (await namespace.list('Pod'))
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map(({ metadata }) => metadata.name);
    await eventually(async () => (await namespace.get('Deployment', 'busy')).status?.readyReplicas === 4);

    const [busyPod] = await pods();
    await redis.client.xreadgroup('GROUP', 'workers', busyPod!, 'STREAMS', stream, '>');
    await eventually(
      async () =>
        (await observer.getPolicy({ namespace: namespace.name, name: 'busy' })).policy?.signals[0]?.reading
          ?.inProgress === 1,
    );
    await namespace.patch('Autoscaler', 'busy', { spec: { minReplicas: 0 } });
    await eventually(async () => (await pods()).length === 1);
    expect(await pods()).toEqual([busyPod]);
    expect((await namespace.get('Pod', busyPod!)).metadata.annotations).toHaveProperty([
      'controller.kubernetes.io/pod-deletion-cost',
    ]);
  });
});

it('changes nothing when every service is killed during a hold', async () => {
  const namespace = await podless();
  const held = await createWorkload(namespace, redis, {
    name: 'held',
    backlog: 50,
    spec: { scaleDown: { window: '1h' } },
  });
  const cooling = await createWorkload(namespace, redis, {
    name: 'cooling',
    backlog: 5,
    spec: { cooldown: '1h', scaleDown: { window: '0s' } },
  });
  const cached = await createWorkload(namespace, redis, {
    name: 'cached',
    backlog: 15,
    spec: EAGER,
    signal: { cacheFor: '1h' },
  });
  await Promise.all([held.untilReplicas(10), cooling.untilReplicas(1), cached.untilReplicas(3)]);
  await Promise.all([held.setBacklog(5), cooling.setBacklog(0), cached.setBacklog(100)]);
  await Promise.all([
    held.untilCondition('Ready', 'True'),
    cooling.untilCondition('Active', 'False'),
    cached.untilCondition('Ready', 'True'),
  ]);
  const statuses = () => Promise.all([held.status(), cooling.status(), cached.status()]);
  const before = await statuses();

  await tideline.kill();
  await tideline.observer.start();
  await eventually(async () => {
    const { policies } = await observer.listPolicies({ namespace: namespace.name });
    expect(policies.map(({ capacity }) => capacity?.desired)).toEqual([3, 1, 10]);
  });
  await consistently(async () => {
    expect(await Promise.all([held.replicas(), cooling.replicas(), cached.replicas()])).toEqual([10, 1, 3]);
  }, 1500);
  expect(await statuses()).toEqual(before);

  await namespace.patch('Autoscaler', 'cached', {
    spec: {
      signals: [{ name: 'queue', redis: { address: redis.address, key: cached.key }, perReplica: 10, cacheFor: '1h' }],
    },
  });
  await cached.untilReplicas(10);
});

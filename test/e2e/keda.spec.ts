import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { authentication, conditionOf, createQueue, generatedHpa, scaledJob, scaledObject } from '../keda/index.ts';
import { eventsOf, startManaged, untilCondition, untilJobs, untilReplicas, type Managed } from '../keda/index.ts';
import { consistently, deployment, eventually, freePort, startRedis } from '../stack/index.ts';
import type { Cluster, KubeObject, Namespace, RedisServer } from '../stack/index.ts';

const PASSWORD = 'correct-horse';
const MAILER = 'ScaledObject/mailer';
let managed: Managed;
let cluster: Cluster;
let redis: RedisServer;
let locked: RedisServer;

beforeAll(async () => {
  const args = ['--keda-cluster-auth-namespace=default', '--keda-service-account=default/reader'];
  [managed, redis, locked] = await Promise.all([startManaged(args), startRedis(), startRedis({ password: PASSWORD })]);
  ({ cluster } = managed);
});

afterAll(() => Promise.all([managed.stop(), redis.stop(), locked.stop()]));

const annotate = (namespace: Namespace, name: string, value: string | null, kind = 'ScaledObject') =>
  namespace.patch(kind, kind === 'ScaledJob' ? 'encoder' : 'mailer', {
    metadata: { annotations: { [`autoscaling.keda.sh/${name}`]: value } },
  });
const secret = (password: string, name = 'redis') => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  stringData: { password },
});
const passwordFrom = (name: string) => ({ secretTargetRef: [{ parameter: 'password', name, key: 'password' }] });
async function setUp(replicas = 0, server = redis) {
  const namespace = await cluster.newNamespace();
  await namespace.apply(deployment('mailer', replicas));
  return { namespace, queue: createQueue(namespace, server) };
}

describe.concurrent('under --keda=manage', () => {
  it("a ScaledObject with a TriggerAuthentication scales, shows KEDA's status, and then costs no writes", async () => {
    const { namespace, queue } = await setUp(0, locked);
    await namespace.apply([secret(PASSWORD), authentication('TriggerAuthentication', 'redis', passwordFrom('redis'))]);
    await namespace.apply(
      scaledObject({ cooldownPeriod: 1, triggers: [queue.trigger({}, { authenticationRef: { name: 'redis' } })] }),
    );
    await untilCondition(namespace, MAILER, 'Ready=True ScaledObjectReady');

    await queue.fill(100);
    await untilReplicas(namespace, 20);
    await untilCondition(namespace, MAILER, 'Active=True ScalerActive');
    expect(await namespace.kubectl(['get', 'so', '--no-headers'])).toMatch(
      /^mailer +apps\/v1.Deployment +mailer +True +True +False +False +redis +redis /,
    );
    const stored = await namespace.get('ScaledObject', 'mailer');
    expect(stored.status).toMatchObject({ originalReplicaCount: 0, health: { 's0-redis': { status: 'Happy' } } });
    expect(JSON.stringify(stored) + managed.observer.log()).not.toContain(PASSWORD);

    await eventually(async () => (await eventsOf(namespace)).includes('ScaledUp'));
    const before = cluster.writes({ namespace: namespace.name }).length;
    await consistently(() => expect(cluster.writes({ namespace: namespace.name })).toHaveLength(before), 2500);

    await namespace.patch('ScaledObject', 'mailer/status', { status: { conditions: null } });
    await untilCondition(namespace, MAILER, 'Ready=True');
    await queue.fill(0);
    await untilReplicas(namespace, 0);
  });

  it('a ScaledJob makes one Job for each item, and a new label or a pause removes none', async () => {
    const { namespace, queue } = await setUp(0, locked);
    await namespace.apply([secret(PASSWORD), authentication('TriggerAuthentication', 'redis', passwordFrom('redis'))]);
    await queue.fill(3);
    const triggers = [queue.trigger({ listLength: '1' }, { authenticationRef: { name: 'redis' } })];
    await namespace.apply(scaledJob({ maxReplicaCount: 5, triggers }, { labels: { team: 'video' } }));
    await untilJobs(namespace, 3);
    await untilCondition(namespace, 'ScaledJob/encoder', 'Ready=True ScaledJobReady');
    const first = await namespace.list('Job');
    expect(first[0]).toMatchObject({
      metadata: {
        labels: { team: 'video', 'scaledjob.keda.sh/name': 'encoder' },
        annotations: { 'scaledjob.keda.sh/generation': '1' },
        ownerReferences: [{ apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledJob' }],
      },
      spec: { template: { spec: { restartPolicy: 'OnFailure' } } },
    });

    await namespace.patch('ScaledJob', 'encoder', { metadata: { labels: { team: 'audio' } } });
    await annotate(namespace, 'paused', 'true', 'ScaledJob');
    await untilCondition(namespace, 'ScaledJob/encoder', 'Paused=True ScaledJobPaused');
    await queue.fill(50);
    await consistently(async () => (await namespace.list('Job')).length === 3, 1200);
    await namespace.patch('ScaledJob', 'encoder', { metadata: { annotations: null } });
    await untilJobs(namespace, 5);
    expect((await namespace.list('Job')).map(({ metadata }) => metadata.uid)).toEqual(
      expect.arrayContaining(first.map(({ metadata }) => metadata.uid)),
    );
  });

  it('the pause annotations pin the count and let it go', async () => {
    const { namespace, queue } = await setUp();
    await queue.fill(20);
    await namespace.apply(scaledObject({ maxReplicaCount: 6, triggers: [queue.trigger()] }));
    await untilReplicas(namespace, 4);
    await annotate(namespace, 'paused-replicas', '9');
    await untilReplicas(namespace, 9);
    await untilCondition(namespace, MAILER, 'Paused=True ScaledObjectPaused');
    expect((await namespace.get('ScaledObject', 'mailer')).status).toMatchObject({ pausedReplicaCount: 9 });
    await annotate(namespace, 'paused-replicas', null);
    await queue.fill(100);
    await untilReplicas(namespace, 6);
  });

  it("a formula combines a trigger set up from the workload's environment with a cron trigger", async () => {
    const namespace = await cluster.newNamespace();
    const queue = createQueue(namespace, locked);
    const container = {
      name: 'main',
      image: 'consumer',
      envFrom: [{ configMapRef: { name: 'redis' } }],
      env: [
        { name: 'ADDRESS', value: '$(HOST):$(PORT)' },
        { name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'redis', key: 'password' } } },
      ],
    };
    const data = { HOST: '127.0.0.1', PORT: String(locked.port) };
    await namespace.apply([
      secret(PASSWORD),
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'redis' }, data },
    ]);
    await namespace.apply(deployment('mailer', 0, { containers: [container] }));
    await queue.fill(30);
    const hour = new Date().getUTCHours();
    const window = {
      timezone: 'UTC',
      start: `0 ${(hour + 23) % 24} * * *`,
      end: `0 ${(hour + 2) % 24} * * *`,
      desiredReplicas: '4',
    };
    const triggers = [
      queue.trigger({ address: '', addressFromEnv: 'ADDRESS', passwordFromEnv: 'PASSWORD' }, { name: 'mail' }),
      { type: 'cron', name: 'day', metadata: window },
    ];
    await namespace.apply(
      scaledObject({ triggers, advanced: { scalingModifiers: { formula: '(mail + day) / 2', target: '2' } } }),
    );
    await untilReplicas(namespace, 9);
  });

  it('fallback works for a source that never connected', async () => {
    const { namespace, queue } = await setUp();
    const triggers = [queue.trigger({ address: `127.0.0.1:${await freePort()}` })];
    await namespace.apply(scaledObject({ triggers, fallback: { failureThreshold: 1, replicas: 3 } }));
    await untilReplicas(namespace, 3);
    await untilCondition(namespace, MAILER, 'Fallback=True FallbackExists');
    await untilCondition(namespace, MAILER, 'Ready=False TriggerError');
  });

  it("a ClusterTriggerAuthentication reads the operator's namespace, and follows a rotated Secret", async () => {
    const { namespace, queue } = await setUp(0, locked);
    await cluster.apply([
      secret('outdated', 'shared'),
      authentication('ClusterTriggerAuthentication', 'shared', passwordFrom('shared')),
    ]);
    await queue.fill(10);
    const authenticationRef = { kind: 'ClusterTriggerAuthentication', name: 'shared' };
    await namespace.apply(scaledObject({ triggers: [queue.trigger({}, { authenticationRef })] }));
    await untilCondition(namespace, MAILER, 'Ready=False TriggerError');
    await cluster.apply(secret(PASSWORD, 'shared'));
    await untilReplicas(namespace, 2);
  });

  it('a bound token is made for an account that the operator named, and reaches the source', async () => {
    const namespace = cluster.namespace('default');
    const tokens: string[] = [];
    const api = createServer((request, response) => {
      tokens.push(request.headers.authorization ?? '');
      response.end('{"waiting": 6}');
    });
    await once(api.listen(0, '127.0.0.1'), 'listening');
    await namespace.serviceAccount('reader');
    await namespace.kubectl([
      'create',
      'role',
      'mint',
      '--verb=create',
      '--resource=serviceaccounts/token',
      '--resource-name=reader',
    ]);
    await namespace.kubectl([
      'create',
      'rolebinding',
      'mint',
      '--role=mint',
      '--serviceaccount=tideline-system:tideline-observer',
    ]);
    const url = `http://127.0.0.1:${(api.address() as AddressInfo).port}`;
    const metadata = { url, valueLocation: 'waiting', targetValue: '2', authMode: 'bearer' };
    await namespace.apply([
      deployment('mailer'),
      authentication('TriggerAuthentication', 'token', {
        boundServiceAccountToken: [{ parameter: 'token', serviceAccountName: 'reader' }],
      }),
      scaledObject({ triggers: [{ type: 'metrics-api', metadata, authenticationRef: { name: 'token' } }] }),
    ]);
    await untilReplicas(namespace, 3);
    expect(Buffer.from(tokens[0]!.split('.')[1]!, 'base64url').toString()).toContain(
      'system:serviceaccount:default:reader',
    );
    await namespace.delete('ScaledObject', 'mailer');
    api.close();
  });

  it('a missing authentication is named, and so is the opt-in that a bound token needs', async () => {
    const { namespace, queue } = await setUp();
    const triggers = [queue.trigger({ address: '' }, { authenticationRef: { name: 'token' } })];
    await namespace.apply(scaledObject({ triggers }));
    const message = async () => (await conditionOf(namespace, MAILER, 'Ready'))?.message;
    await expect.poll(message).toContain('TriggerAuthentication "token" does not exist');
    const boundServiceAccountToken = [{ parameter: 'password', serviceAccountName: 'reader' }];
    await namespace.apply(authentication('TriggerAuthentication', 'token', { boundServiceAccountToken }));
    await expect.poll(message).toContain(`--keda-service-account ${namespace.name}/reader`);
  });

  it('a trigger whose authentication is deleted fails alone, and the other raises the count', async () => {
    const { namespace, queue } = await setUp(1);
    const fromSecret = { secretTargetRef: [{ parameter: 'address', name: 'redis', key: 'password' }] };
    await namespace.apply([secret(redis.address), authentication('TriggerAuthentication', 'redis', fromSecret)]);
    const second = queue.trigger({ address: '', listName: 'other' }, { authenticationRef: { name: 'redis' } });
    await namespace.apply(scaledObject({ triggers: [queue.trigger(), second] }));
    await untilCondition(namespace, MAILER, 'Ready=True');
    await namespace.delete('TriggerAuthentication', 'redis');
    // An edit has it translated again at once, but a read of the authentication is shared for a second.
    await setTimeout(1000);
    await namespace.patch('ScaledObject', 'mailer', { spec: { maxReplicaCount: 50 } });
    await untilCondition(namespace, MAILER, 'Ready=Unknown PartialTriggerError');
    await queue.fill(30);
    await untilReplicas(namespace, 6);
  });

  it("an HPA that is not KEDA's is left alone, unless it is to be taken over", async () => {
    const { namespace, queue } = await setUp(1);
    const { spec } = generatedHpa({ name: 'mailer' }) as KubeObject;
    await namespace.apply({
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'own' },
      spec,
    });
    await queue.fill(15);
    await namespace.apply(
      scaledObject({ triggers: [queue.trigger()], advanced: { horizontalPodAutoscalerConfig: { name: 'own' } } }),
    );
    expect((await untilCondition(namespace, MAILER, 'Ready=False')).message).toContain('HorizontalPodAutoscaler "own"');
    await namespace.patch('ScaledObject', 'mailer', {
      metadata: { annotations: { 'scaledobject.keda.sh/transfer-hpa-ownership': 'true' } },
    });
    await untilReplicas(namespace, 3);
  });
});

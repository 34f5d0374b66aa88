// --keda=manage and shadow, while KEDA comes and goes.
import { ObserverService } from '@tideline/contracts/observer';
import { createClient } from '@tideline/rpc';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { createWorkload } from '../autoscalers/index.ts';
import { authentication, createQueue, generatedHpa, holdLease, KEDA_FINALIZER, releaseLease } from '../keda/index.ts';
import { eventsOf, replicasOf, scaledJob, scaledObject, startManaged, type Managed } from '../keda/index.ts';
import { untilCondition, untilJobs, untilReplicas } from '../keda/index.ts';
import { consistently, deployment, eventually, startRedis, startTideline } from '../stack/index.ts';
import type { Cluster, Namespace, RedisServer, Service } from '../stack/index.ts';

const MAILER = 'ScaledObject/mailer';
const EAGER = {
  cooldownPeriod: 0,
  advanced: { horizontalPodAutoscalerConfig: { behavior: { scaleDown: { stabilizationWindowSeconds: 0 } } } },
};

const EVENT_SOURCES = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'cloudeventsources.eventing.keda.sh' },
  spec: {
    group: 'eventing.keda.sh',
    scope: 'Namespaced',
    names: { kind: 'CloudEventSource', plural: 'cloudeventsources' },
    versions: [{ name: 'v1alpha1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};

let managed: Managed;
let cluster: Cluster;
let observer: Service;
let redis: RedisServer;

beforeAll(async () => {
  [managed, redis] = await Promise.all([startManaged(), startRedis()]);
  ({ cluster, observer } = managed);
  await cluster.apply(EVENT_SOURCES);
});

afterAll(() => Promise.all([managed.stop(), redis.stop()]));

async function underKeda(namespace: Namespace, name: string, spec: object) {
  await namespace.apply(deployment(name, 7));
  const { metadata } = await namespace.apply(scaledObject(spec, { name, finalizers: [KEDA_FINALIZER] }));
  await namespace.apply(generatedHpa(metadata));
  const conditions = [{ type: 'Ready', status: 'True', reason: 'ScaledObjectReady' }];
  await namespace.patch('ScaledObject', `${name}/status`, {
    status: { conditions, originalReplicaCount: 2, hpaName: `keda-hpa-${name}` },
  });
}
const changesIn = ({ name }: Namespace) =>
  cluster.writes({ namespace: name }).filter(({ resource }) => resource !== 'events');
const finalizersOf = async (namespace: Namespace, kind: string, name: string) =>
  (await namespace.get(kind, name)).metadata.finalizers;

it('the handover waits for its Lease, causes no dip, spares what is unsupported, and can be reversed', async () => {
  await holdLease(cluster);
  const namespace = await cluster.newNamespace();
  const queue = createQueue(namespace, redis);
  await underKeda(namespace, 'mailer', {
    triggers: [queue.trigger()],
    advanced: { restoreToOriginalReplicaCount: true },
  });
  await underKeda(namespace, 'other', {
    triggers: [{ type: 'liiklus', metadata: {} }],
  });
  await namespace.apply(authentication('TriggerAuthentication', 'redis', {}, { finalizers: [KEDA_FINALIZER] }));
  const metadata = { name: 'audit', finalizers: [KEDA_FINALIZER] };
  await namespace.apply({ apiVersion: 'eventing.keda.sh/v1alpha1', kind: 'CloudEventSource', metadata });
  await eventually(async () => (await eventsOf(namespace)).filter((reason) => reason === 'KedaRunning').length === 2);
  expect(changesIn(namespace)).toEqual([]);

  await releaseLease(cluster);
  await untilCondition(namespace, MAILER, 'Active=False ScalerCooldown');
  const { message } = await untilCondition(namespace, 'ScaledObject/other', 'Ready=False ScaledObjectCheckFailed');
  expect(message).toMatch(/triggers\[0\].type.*liiklus/);
  expect((await namespace.list('HorizontalPodAutoscaler')).map(({ metadata }) => metadata.name)).toEqual([
    'keda-hpa-other',
  ]);
  expect(await finalizersOf(namespace, 'ScaledObject', 'mailer')).toEqual(['tideline.dev/restore-replicas']);
  expect(await finalizersOf(namespace, 'ScaledObject', 'other')).toEqual([KEDA_FINALIZER]);
  await expect.poll(() => finalizersOf(namespace, 'TriggerAuthentication', 'redis')).toBeUndefined();
  await expect.poll(() => finalizersOf(namespace, 'CloudEventSource', 'audit')).toBeUndefined();
  expect(changesIn(namespace).filter(({ subresource }) => subresource === 'scale')).toEqual([]);
  await queue.fill(50);
  await untilReplicas(namespace, 10);
  expect(await eventsOf(namespace)).not.toContain('TargetConflict');

  await holdLease(cluster);
  await expect.poll(() => finalizersOf(namespace, 'ScaledObject', 'mailer')).toBeUndefined();
  await namespace.patch('ScaledObject', 'mailer', { metadata: { finalizers: [KEDA_FINALIZER] } });
  await queue.fill(100);
  await consistently(async () => (await replicasOf(namespace)) === 10, 1500);

  await releaseLease(cluster);
  await untilReplicas(namespace, 20);
  expect(await replicasOf(namespace, 'other')).toBe(7);
  for (const name of ['mailer', 'other']) await namespace.delete('ScaledObject', name);
  await eventually(async () => (await namespace.list('ScaledObject')).length === 0);
  expect(await replicasOf(namespace)).toBe(2);
});

it('a restart keeps the state, and writes nothing', async () => {
  const namespace = await cluster.newNamespace();
  const queue = createQueue(namespace, redis);
  await namespace.apply(deployment('mailer', 0));
  await queue.fill(10);
  await namespace.apply([scaledObject({ triggers: [queue.trigger()] }), scaledJob({ triggers: [queue.trigger()] })]);
  await untilCondition(namespace, MAILER, 'Active=True');
  await untilCondition(namespace, 'ScaledJob/encoder', 'Active=True');
  await observer.stop();
  const before = changesIn(namespace).length;
  await observer.start();
  await eventually(
    async () =>
      (await observer.metrics()).split(`tideline_signal_value{`).filter((line) => line.includes(namespace.name))
        .length >= 2,
  );
  await consistently(() => expect(changesIn(namespace).slice(before)).toEqual([]), 1000);
  await queue.fill(15);
  await untilReplicas(namespace, 3);
  await untilJobs(namespace, 3);
});

it('shadow mode writes nothing, shows the difference and the lead, and takes no policy from another installation', async () => {
  await holdLease(cluster);
  const shadow = await startTideline({ cluster, args: ['--keda=shadow', '--lease-namespace', 'tideline-system'] });
  onTestFinished(() => shadow.kill());
  const client = createClient(ObserverService, { address: shadow.observer.address });
  const namespace = await cluster.newNamespace();
  const queue = createQueue(namespace, redis);
  const comparison = async (name: string) =>
    (await client.getPolicy({ namespace: namespace.name, name })).policy?.shadow;
  await queue.fill(35);
  await underKeda(namespace, 'sender', { ...EAGER, triggers: [queue.trigger()] });
  await namespace.apply(scaledJob({ triggers: [queue.trigger()] }, { finalizers: [KEDA_FINALIZER] }));
  await eventually(async () => expect(await comparison('sender')).toMatchObject({ kedaCount: 7, tidelineCount: 7 }));

  await queue.fill(100);
  await eventually(async () => expect(await comparison('sender')).toMatchObject({ kedaCount: 7, tidelineCount: 20 }));
  await eventually(async () => expect(await comparison('encoder')).toMatchObject({ kedaCount: 0, tidelineCount: 20 }));
  expect(await shadow.observer.metrics()).toMatch(/tideline_shadow_difference\{[^}]*name="sender"[^}]*\} 13/);
  await consistently(async () => (await replicasOf(namespace, 'sender')) === 7, 1000);
  await namespace.patch('Deployment', 'sender', { spec: { replicas: 20 } });
  await eventually(async () =>
    expect(await comparison('sender')).toMatchObject({ kedaCount: 20, kedaChanges: 1, soonerChanges: 1 }),
  );
  expect((await comparison('sender'))!.lastLeadMs).toBeGreaterThanOrEqual(1000);
  const byShadow = () => cluster.writes().filter(({ user }) => !user.startsWith('system:serviceaccount:'));
  expect(new Set(byShadow().map(({ resource }) => resource))).toEqual(new Set(['leases']));

  const native = await createWorkload(await cluster.newNamespace(), redis, { backlog: 10 });
  await native.untilReplicas(2);
  expect((await client.listPolicies({ kind: 'Autoscaler' })).policies).toEqual([]);
  await observer.stop();
  await native.setBacklog(20);
  await native.untilReplicas(4);
  client.close();
});

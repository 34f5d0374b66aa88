import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readerOf, startClusterApi, startNodeStack } from '../node-provider/index.ts';
import type { ClusterApi, NodeStack } from '../node-provider/index.ts';
import { consistently, deployment, eventually, freePort, startRedis } from '../stack/index.ts';
import type { Cluster, Kubelet, KubeObject, Pod, RedisServer } from '../stack/index.ts';
import { condition, poolsOn, requesting } from './node-pools.fixture.ts';

const ADD_ON = { 'objectset.rio.cattle.io/owner-gvk': 'k3s.cattle.io/v1, Kind=Addon' };
const containers = [{ name: 'main', image: 'main' }];

let stack: NodeStack;
let cluster: Cluster;
let kubelet: Kubelet;
let clusterApi: ClusterApi;
let redis: RedisServer;
const { statusOf, reaches, newPool } = poolsOn(() => stack);

beforeAll(async () => {
  [stack, redis] = await Promise.all([startNodeStack(), startRedis()]);
  ({ cluster, kubelet } = stack);
  clusterApi = await startClusterApi(cluster, kubelet);
});

afterAll(async () => {
  await clusterApi.stop();
  await Promise.all([stack.stop(), redis.kill()]);
});

const nodeScaler = (name: string, spec: object) => ({
  apiVersion: 'tideline.dev/v1alpha1',
  kind: 'NodeScaler',
  metadata: { name },
  spec,
});

describe.concurrent('pools side by side', () => {
  test('add-ons and DaemonSets get no node', async () => {
    const { home, onPool, group } = await newPool('addons');
    await home.apply({ ...deployment('dns', 2, onPool), metadata: { name: 'dns', annotations: ADD_ON } });
    const { spec } = deployment('logs', 0, onPool) as KubeObject;
    await home.apply({
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata: { name: 'logs' },
      spec: { ...spec, replicas: undefined },
    });
    await eventually(async () => expect(await home.list('Pod')).toHaveLength(2));
    await consistently(() => expect(group.calls).toEqual([]), 3000);
    expect(await statusOf('addons')).toMatchObject({ demand: 0, action: 'None' });
  });

  test('a backlog wakes a Deployment and its nodes, which go one at a time and then all', async () => {
    const { home, scale, running, calls, group, events } = await newPool(
      'queue',
      { podsPerNode: 2, node: { allocatable: { pods: '2' } } },
      { bootMs: 500 },
    );
    await scale(0);
    const signals = [
      { name: 'queue', redis: { address: redis.address, key: 'mail' }, perReplica: 1, interval: '500ms' },
    ];
    const spec = {
      targetRef: { kind: 'Deployment', name: 'web' },
      maxReplicas: 10,
      signals,
      cooldown: '0s',
      scaleDown: { window: '0s' },
    };
    await home.apply({ apiVersion: 'tideline.dev/v1alpha1', kind: 'Autoscaler', metadata: { name: 'web' }, spec });
    await redis.client.rpush('mail', 1, 2, 3, 4, 5, 6);
    await running(6);
    expect(group.machines.size).toBe(3);

    await redis.client.ltrim('mail', 0, 0);
    await reaches('queue', { nodes: 1, demand: 1 });
    await running(1);
    const [first, second] = calls('delete');
    expect([first?.count, second?.count]).toEqual([1, 1]);

    await redis.client.del('mail');
    await reaches('queue', { nodes: 0, targetNodes: 0, action: 'None' });
    expect(await cluster.list('Node', 'pool=queue')).toEqual([]);
    await eventually(async () =>
      expect((await events()).map(({ reason }) => reason)).toEqual(
        expect.arrayContaining(['Provision', 'Release', 'Teardown']),
      ),
    );
  });

  test('20 replicas give 3 nodes before and after their pods exist, and then cost no writes', async () => {
    const { home, scale, running, calls, onPool } = await newPool('twenty', { hold: '1h' });
    // A Deployment that starts paused creates no pod.
    const web = deployment('web', 20, onPool) as KubeObject;
    await home.apply({ ...web, spec: { ...web.spec, paused: true } });
    await reaches('twenty', { demand: 20, targetNodes: 3, readyNodes: 3 });
    expect(await home.list('Pod')).toEqual([]);

    await scale(20);
    await running(20);
    await reaches('twenty', { demand: 20, targetNodes: 3, nodes: 3 });
    expect(calls('increase').map(({ count }) => count)).toEqual([3]);
    await eventually(async () =>
      expect(await cluster.kubectl(['get', 'nodescalers', 'twenty'])).toMatch(/twenty +20 +3 +3 +3 +None +True/),
    );
    await eventually(async () => {
      const before = cluster.writes({ name: 'twenty' }).length;
      await consistently(() => cluster.writes({ name: 'twenty' }).length === before, 3000);
    });
  });

  test('a failed Job holds no node', async () => {
    const { home, onPool, running } = await newPool('job');
    const template = { spec: { ...onPool, containers, restartPolicy: 'Never' } };
    await home.apply({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: 'once' },
      spec: { backoffLimit: 0, template },
    });
    await running(1);
    await reaches('job', { demand: 1, nodes: 1 });
    await kubelet.finishPod((await home.list<Pod>('Pod'))[0]!, 1);
    await reaches('job', { demand: 0, nodes: 0 });
  });

  test('a refusing provider is backed off, for twice as long each time', async () => {
    const { group, scale, calls, running } = await newPool('refusing', { backoff: { initial: '1s', max: '4s' } });
    group.refusal = 'no quota';
    await scale(1);
    await reaches('refusing', {
      message: expect.stringMatching(/Backing off: .*no quota/) as unknown,
      ...condition('Ready', { status: 'False' }),
    });
    await eventually(() => calls('increase').length >= 3);
    group.refusal = undefined;
    await running(1);
    const times = calls('increase').map(({ atMs }) => atMs);
    for (const [index, waitMs] of [1000, 2000, 4000].entries())
      expect(times[index + 1]! - times[index]!).toBeGreaterThanOrEqual(waitMs);
    await reaches('refusing', { nodes: 1, ...condition('Ready', { status: 'True' }) });
  });

  test('a provider that cannot be reached is reported, and delays no other pool', async () => {
    const node = { taints: [{ key: 'unreachable', effect: 'NoSchedule' }] };
    const externalGrpc = { address: `127.0.0.1:${await freePort()}`, nodeGroup: 'any' };
    await cluster.apply(nodeScaler('unreachable', { node, provider: { externalGrpc } }));
    await reaches('unreachable', condition('Ready', { status: 'False', reason: 'ProviderUnavailable' }));
  });

  test('a node that never joins is replaced', async () => {
    const { group, scale, running, calls, events } = await newPool('stillborn', {
      joinTimeout: '3s',
      backoff: { initial: '1s' },
    });
    group.stillborn = true;
    await scale(1);
    await eventually(() => calls('delete').length > 0);
    group.stillborn = false;
    await running(1);
    expect(group.machines.size).toBe(1);
    await eventually(async () => (await events()).some(({ reason }) => reason === 'JoinFailed'));
  });

  test('a disruption budget blocks a release, and new work calls it off', async () => {
    const { home, scale, running, group, cordoned, calls } = await newPool('budget', {
      podsPerNode: 1,
      node: { allocatable: { cpu: '1' } },
    });
    const large = { containers: [{ ...containers[0], resources: { requests: { cpu: '1' } } }] };
    await scale(2, large);
    await running(2);
    for (const nodeName of group.machines.keys()) {
      await home.create({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name: nodeName, labels: { app: 'dns' }, annotations: ADD_ON },
        spec: { nodeName, containers },
      });
    }
    const budget = { minAvailable: 2, selector: { matchLabels: { app: 'dns' } } };
    await home.apply({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name: 'dns' }, spec: budget });
    await running(4);

    await scale(1, large);
    await reaches('budget', { action: 'Release', ...condition('Ready', { reason: 'DisruptionBudget' }) });
    expect(await cordoned()).toHaveLength(1);
    await scale(2, large);
    await running(4);
    expect([await cordoned(), calls('delete')]).toEqual([[], []]);

    await home.delete('PodDisruptionBudget', 'dns');
    await scale(1, large);
    await reaches('budget', { nodes: 1, action: 'None', ...condition('Ready', { status: 'True' }) });
    await running(2);
  });

  test('a marked node outlasts a teardown', async () => {
    const { scale, group, cordoned } = await newPool('marked');
    await scale(9);
    await reaches('marked', { readyNodes: 2 });
    const [kept] = group.machines.keys();
    await cluster.patch('Node', kept!, { metadata: { annotations: { 'tideline.dev/do-not-remove': 'true' } } });
    await scale(0);
    await reaches('marked', { nodes: 1, lastDecision: { reason: 'Protected' } });
    expect([[...group.machines.keys()], await cordoned()]).toEqual([[kept], []]);
  });

  test('the cap and a pod that cannot fit are explained', async () => {
    const { home, scale, onPool, events } = await newPool('capped', {
      maxNodes: 2,
      node: { allocatable: { cpu: '2' } },
    });
    await home.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'huge' },
      spec: { ...onPool, ...requesting('3') },
    });
    await reaches('capped', {
      targetNodes: 0,
      unfit: [{ pods: [`${home.name}/huge`], reason: 'it requests 3 cpu, and an empty node has 2' }],
    });
    await scale(6, requesting('1'));
    const message = expect.stringMatching(/3 nodes wanted, but maxNodes is 2; .*web-/) as unknown;
    await reaches('capped', { wantedNodes: 3, readyNodes: 2, ...condition('Limited', { status: 'True', message }) });
    await eventually(async () =>
      expect((await events()).map(({ reason }) => reason)).toEqual(expect.arrayContaining(['Unfit', 'MaxNodes'])),
    );
  });

  test('a custom resource counts until it is reconciled, once the operator lets it be read', async () => {
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const spec = {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Database', plural: 'databases' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    };
    await cluster.apply({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'databases.example.com' },
      spec,
    });
    const database = { apiVersion: 'example.com/v1', kind: 'Database' };
    const { home } = await newPool('custom', { customResources: [database] });
    await eventually(() => home.apply({ ...database, metadata: { name: 'db' } }));
    await reaches('custom', {
      demand: 0,
      ...condition('CustomResourcesReadable', { status: 'False', reason: 'Forbidden' }),
    });

    await cluster.apply(readerOf('example.com', 'databases'));
    await reaches('custom', { demand: 1, nodes: 1, ...condition('CustomResourcesReadable', { status: 'True' }) });
    await home.patch('example.com/v1/Database', 'db', { status: { phase: 'Up' } });
    await reaches('custom', { demand: 0, nodes: 0 });
  });

  test('Cluster API loses the Machine that was drained, and a second NodeScaler for it is refused', async () => {
    await clusterApi.addDeployment('pool');
    const spec = {
      maxNodes: 10,
      podsPerNode: 1,
      hold: '2s',
      provider: { clusterApi: { namespace: 'default', machineDeployment: 'pool' } },
    };
    await cluster.apply([nodeScaler('capi', spec), nodeScaler('capi-too', spec)]);
    await reaches('capi-too', condition('Ready', { reason: 'Conflict' }));
    const home = await cluster.newNamespace();
    await home.apply(deployment('web', 3));
    await reaches('capi', { readyNodes: 3 });
    // The stand-in would delete the oldest Machine first, so that is the one that stays in use.
    await home.create({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'stays' },
      spec: { nodeName: 'node-pool-1', containers },
    });
    await home.delete('Deployment', 'web');
    await reaches('capi', { nodes: 1 });
    await eventually(() =>
      expect(kubelet.nodes().filter((name) => name.startsWith('node-pool'))).toEqual(['node-pool-1']),
    );
    await home.delete('Pod', 'stays');
    await eventually(async () => expect(await cluster.list('cluster.x-k8s.io/v1beta2/Machine')).toEqual([]));
  });

  test.each([
    [{ minNodes: 11 }, /minNodes is above maxNodes/],
    [{ provider: {} }, /set exactly one of clusterApi, externalGrpc/],
    [{ exclude: { selectors: [{}] } }, /would exclude every pod/],
    [{ node: { allocatable: { cpu: 'four' } } }, /allocatable.cpu/],
  ])('the API server rejects %j', async (spec, message) => {
    const valid = { provider: { clusterApi: { namespace: 'default', machineDeployment: 'none' } } };
    await expect(cluster.apply(nodeScaler('bad', { ...valid, ...spec }))).rejects.toThrow(message);
  });
});

test('a crash in the middle of a purchase buys nothing twice, and idle clocks run on', async () => {
  const idle = await newPool('idle', { hold: '1h' });
  await idle.scale(1);
  await idle.running(1);
  await idle.scale(0);
  await reaches('idle', { lastDecision: { reason: 'Hold' } });
  const { message } = await statusOf('idle');

  const { group, scale, calls, running } = await newPool('crash', { backoff: { initial: '1s', max: '1s' } });
  const slow = Promise.withResolvers<undefined>();
  group.delay = slow.promise;
  await scale(9);
  await eventually(() => calls('increase').length === 1);
  const crashing = stack.services.slice(0, 2);
  await Promise.all(crashing.map((service) => service.kill()));
  await Promise.all(crashing.map((service) => service.start()));
  await reaches('crash', { message: expect.stringContaining('may still take effect') as unknown });
  slow.resolve(undefined);
  await running(9);
  await reaches('crash', { nodes: 2, ...condition('Ready', { status: 'True' }) });
  expect(calls('increase').map(({ count }) => count)).toEqual([2]);
  expect(await statusOf('idle')).toMatchObject({ nodes: 1, message });
});

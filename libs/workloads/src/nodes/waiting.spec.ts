import { describe, expect, it } from 'vitest';
import { summarise } from './summary.ts';
import { meta, scalerOf, TestCluster, ZONE } from './cluster.fixture.ts';

const waitingIn = (cluster: TestCluster, ...args: Parameters<TestCluster['summary']>) =>
  cluster
    .summary(...args)
    .observation.waiting.map(({ count, obstacle }) => [count, obstacle] as const)
    .sort(([a], [b]) => a - b);
const wanting = (replicas: number, options: object = {}) =>
  new TestCluster().workload('web', [], { own: { spec: { replicas } }, ...options });

describe('a quota', () => {
  it.each([
    [{ pods: 2 }, {}, 2],
    [{ 'count/pods': 5 }, { 'count/pods': 2 }, 3],
    [{ 'requests.cpu': '4500m', pods: 9 }, {}, 4],
    [{ cpu: 6, 'requests.storage': 0, services: 0 }, {}, 6],
    [{ 'limits.memory': '3Gi' }, {}, 3],
    [{ 'requests.nvidia.com/gpu': 7 }, {}, 7],
  ])('of %j with %j used lets %i of 80 pods count', (hard, used, admitted) => {
    const resources = { requests: { cpu: 1 }, limits: { memory: '1Gi', 'nvidia.com/gpu': 1 } };
    const cluster = wanting(80, { spec: { containers: [{ resources }] } });
    cluster.quotas = [{ metadata: meta('team'), spec: { hard }, status: { used } }];
    expect(waitingIn(cluster, {})).toEqual([
      [admitted, undefined],
      [80 - admitted, expect.stringContaining('ResourceQuota team')],
    ]);
  });

  it('is shared by the workloads of its namespace, and binds no other', () => {
    const cluster = wanting(3).workload('api', [], { own: { spec: { replicas: 3 } } });
    cluster.quotas = [
      { metadata: meta('team'), spec: { hard: { pods: 4 } } },
      { metadata: meta('far', { namespace: 'other' }), spec: { hard: { pods: 0 } } },
    ];
    expect(cluster.decide(0, {}).demand).toBe(4);
  });
});

describe('a refusal', () => {
  const message = 'pods "web-x7k2" is forbidden: no such service account';

  it("is read from a Deployment's condition", () => {
    const conditions = [{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message }];
    const cluster = new TestCluster().workload('web', [], { own: { spec: { replicas: 80 }, status: { conditions } } });
    expect(waitingIn(cluster, {})).toEqual([[80, 'its pods cannot be created: no such service account']]);
  });

  it("is read from a StatefulSet's Event, until it has made a pod since", () => {
    const cluster = new TestCluster()
      .node('a')
      .workload('web', ['a'], { kind: 'StatefulSet', own: { spec: { replicas: 9 } } });
    cluster.events = [{ metadata: meta('e'), involvedObject: { kind: 'StatefulSet', uid: 'web' }, message }];
    expect(cluster.decide(0, {}).demand).toBe(1);
    cluster.pods[0].metadata.creationTimestamp = new Date(1000).toISOString();
    expect(cluster.decide(1, {}).demand).toBe(9);
  });
});

describe('pods whose image cannot be had', () => {
  const status = {
    phase: 'Pending',
    conditions: [],
    containerStatuses: [{ state: { waiting: { reason: 'ErrImagePull' } } }],
  };
  const broken = () =>
    new TestCluster()
      .node('a')
      .node('b')
      .workload('web', ['a', 'b', 'b'], { status, own: { spec: { replicas: 80 } } });

  it('keep one node between them', () => {
    const cluster = broken();
    expect(cluster.summary({}).observation.nodes).toMatchObject([{ pods: 1 }, { pods: 0, addOns: 2 }]);
    cluster.decide(0, {});
    expect(cluster.decide(2, {})).toMatchObject({
      wanted: 1,
      unfit: [{ reason: expect.stringContaining('ImagePullBackOff') }, {}],
    });
  });

  it('all count while one like them runs', () => {
    const cluster = broken();
    cluster.pods[2].status = { phase: 'Running' };
    expect(cluster.decide(0, {}).demand).toBe(80);
  });
});

it('buys again for pods that stalled while the scheduler was down, as soon as it is back', () => {
  const cluster = new TestCluster().node('a').workload('web', ['', '']);
  cluster.decide(0, {});
  expect(cluster.decide(120, {}).wanted).toBe(0);
  cluster.nodes = [];
  for (const { status } of cluster.pods)
    status.conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }];
  expect(cluster.decide(300, {}).action?.to).toBe(1);
});

it('counts no pod whose claim does not exist', () => {
  const cluster = new TestCluster().workload('web', [''], {
    spec: { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] },
  });
  expect(waitingIn(cluster, {})).toEqual([[1, 'the PersistentVolumeClaim shop/data does not exist']]);
});

describe("the provider's description of a node", () => {
  const template = { labels: { tier: 'cloud', os: 'linux' }, taints: [], allocatable: { cpu: 4, memory: 9 } };
  const described = (name: string, spec = {}, allocatable = {}) => ({
    ...{ scaler: scalerOf(name, spec), size: 0, instances: [] },
    template: { ...template, allocatable: { ...template.allocatable, ...allocatable } },
  });
  const gpus = wanting(1, { spec: { containers: [{ resources: { requests: { 'nvidia.com/gpu': 1 } } }] } }).records();

  it('lies under spec.node', () => {
    const { policy } = summarise(
      gpus,
      described('a', { node: { labels: { tier: 'own' }, allocatable: { cpu: 3 } } }),
      [],
      0,
    );
    expect(policy.node).toEqual({
      labels: { tier: 'own', os: 'linux' },
      taints: [],
      allocatable: { cpu: 3, memory: 9 },
    });
  });

  it('keeps no pod out for a device that it leaves out, unless another pool has that', () => {
    expect(summarise(gpus, described('a'), [], 0).policy.node?.allocatable).toHaveProperty(['nvidia.com/gpu']);
    expect(
      summarise(gpus, described('a'), [described('b', {}, { 'nvidia.com/gpu': 1 })], 0).observation.waiting,
    ).toEqual([]);
  });
});

describe('with a pool for each zone', () => {
  const inZone = (zone: string) => ({ node: { labels: { [ZONE]: zone } } });
  const term = { topologyKey: ZONE, labelSelector: { matchLabels: { app: 'web' } } };
  const zones = ['a', 'b', 'c'];

  function bought(cluster: TestCluster) {
    for (const { metadata } of cluster.nodes) cluster.outside.add(metadata.name);
    const others = (zone: string) =>
      zones.filter((other) => other !== zone).map((other) => scalerOf(`zone-${other}`, inZone(other)));
    return zones.map((zone) =>
      cluster.summary(inZone(zone), others(zone)).observation.waiting.reduce((sum, { count }) => sum + count, 0),
    );
  }

  it('pods that are spread are bought for in the emptiest zones', () => {
    const spec = { topologySpreadConstraints: [{ ...term, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }] };
    const cluster = new TestCluster()
      .node('n', { [ZONE]: 'a' })
      .workload('web', ['n', 'n', 'n', '', ''], { spec, own: { spec: { replicas: 12 } } });
    expect(bought(cluster)).toEqual([1, 4, 4]);
  });

  it('pods that keep apart get one each of the free zones', () => {
    const spec = { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } };
    expect(bought(new TestCluster().node('n', { [ZONE]: 'a' }).workload('web', ['n', '', ''], { spec }))).toEqual([
      0, 1, 1,
    ]);
  });

  it("a pod follows its volume, although no pool lists the driver's own label", () => {
    const cluster = new TestCluster().workload('web', [''], {
      spec: { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] },
    });
    const matchExpressions = [ZONE, 'topology.example.com/zone'].map((key) => ({ key, operator: 'In', values: ['c'] }));
    cluster.claims = [{ metadata: meta('data'), spec: { volumeName: 'disk' } }];
    cluster.volumes = [
      { metadata: meta('disk'), spec: { nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } } } },
    ];
    expect(bought(cluster)).toEqual([0, 0, 1]);
  });
});

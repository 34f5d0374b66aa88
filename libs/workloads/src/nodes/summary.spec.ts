import { describe, expect, it } from 'vitest';
import { nodeScalerKind, type NodeScaler } from '@tideline/api/node-scaler';
import { constraintsOf, footprintOf } from './pod-spec.ts';
import { projectCustomResource, projectNode, projectPod, projectWorkload } from './index.ts';
import type { OwnerRecord, PodRecord } from './index.ts';
import { summarise } from './summary.ts';

const provider = { clusterApi: { namespace: 'default', machineDeployment: 'pool' } };
const ADD_ON = { annotations: { 'objectset.rio.cattle.io/owner-gvk': 'k3s.cattle.io/v1, Kind=Addon' } };
const DATABASE = { apiVersion: 'example.com/v1', kind: 'Database' };

const meta = (name: string, more: object = {}) => ({
  name,
  namespace: 'shop',
  uid: name,
  resourceVersion: '1',
  creationTimestamp: '2027-01-01T00:00:00Z',
  ...more,
});
const apiVersionOf = (kind: string) =>
  ({ Job: 'batch/v1', CronJob: 'batch/v1', Database: DATABASE.apiVersion })[kind] ?? 'apps/v1';
const ownedBy = (kind: string, name: string) => ({
  ownerReferences: [{ apiVersion: apiVersionOf(kind), kind, name, uid: name, controller: true }],
});
const deployedBy = (name: string) => ({
  ...ownedBy('ReplicaSet', `${name}-5d8f`),
  labels: { app: name, 'pod-template-hash': '5d8f' },
});
const scalerOf = (name: string, spec: object = {}): NodeScaler => ({
  apiVersion: '',
  kind: '',
  metadata: meta(name),
  spec: { provider, ...spec },
});

const pod = (metadata: object, spec: object = {}, status: object = {}) =>
  projectPod({ metadata: meta('pod', metadata), spec, status });
const workload = (kind: string, spec: object, metadata: object = {}, status: object = {}) =>
  projectWorkload(
    { apiVersion: apiVersionOf(kind), kind },
    {
      metadata: meta('web', metadata),
      spec: { template: { metadata: { labels: { app: 'web' } }, spec: {} }, ...spec },
      status,
    },
  );

function summary(
  owners: OwnerRecord[],
  pods: (PodRecord | undefined)[] = [],
  spec: object = {},
  others: NodeScaler[] = [],
) {
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  const nodes = ['ours', 'theirs'].map((name) =>
    projectNode({ metadata: meta(name), spec: { providerID: `x://${name}` }, status }),
  );
  const instances = [{ id: 'i-1', providerId: 'x://ours', nodeName: undefined, joined: false, error: undefined }];
  return summarise(
    { owners, nodes, pods: pods.filter((each) => each !== undefined) },
    { scaler: scalerOf('pool', spec), size: 1, instances },
    others.map((scaler) => ({ scaler, size: 0, instances: [] })),
    0,
  ).observation;
}

function demand(...args: Parameters<typeof summary>) {
  const { nodes, waiting, unreconciled } = summary(...args);
  return [...nodes.map(({ pods }) => pods), ...waiting.map(({ count }) => count)].reduce((a, b) => a + b, unreconciled);
}

const ours = { nodeName: 'ours' };

describe('demand', () => {
  it('counts each replica once, whether it is missing, pending or placed', () => {
    const web = [workload('Deployment', { replicas: 3 })];
    expect(demand(web)).toBe(3);
    expect(demand(web, [pod(deployedBy('web')), pod(deployedBy('web'), ours)])).toBe(3);
    expect(demand([workload('StatefulSet', {})], [pod(ownedBy('StatefulSet', 'web'))])).toBe(1);
  });

  it('leaves out what runs on other nodes', () => {
    expect(demand([workload('Deployment', { replicas: 3 })], [pod(deployedBy('web'), { nodeName: 'theirs' })])).toBe(2);
  });

  it('counts a terminating pod through its replacement, while it still holds its node', () => {
    const leaving = pod({ ...deployedBy('web'), deletionTimestamp: 'now' }, ours);
    expect(summary([workload('Deployment', {})], [leaving])).toMatchObject({
      nodes: [{ pods: 0, finishing: 1 }],
      waiting: [{ count: 1 }],
    });
  });

  it.each([
    [{ completions: 100, parallelism: 4 }, {}, 4],
    [{ completions: 100, parallelism: 4 }, { succeeded: 97, uncountedTerminatedPods: { succeeded: ['x'] } }, 2],
    [{ parallelism: 4 }, {}, 4],
    [{ parallelism: 4 }, { succeeded: 1 }, 0],
    [{ suspend: true }, {}, 0],
    [{}, { conditions: [{ type: 'Failed', status: 'True' }] }, 0],
    [{}, { conditions: [{ type: 'Complete', status: 'True' }] }, 0],
  ])('of a Job with %j and %j is %i', (spec, status, pods) => {
    expect(demand([workload('Job', spec, {}, status)])).toBe(pods);
  });

  it('sees that a pod has succeeded before its Job does', () => {
    expect(
      demand([workload('Job', { completions: 1 })], [pod(ownedBy('Job', 'web'), ours, { phase: 'Succeeded' })]),
    ).toBe(0);
  });

  it.each([
    ['a DaemonSet pod', pod(ownedBy('DaemonSet', 'logs'), ours)],
    ['a mirror pod', pod({ annotations: { 'kubernetes.io/config.mirror': 'x' } }, ours)],
    ['a failed pod', pod({}, ours, { phase: 'Failed' })],
    ['a gated pod', pod({}, { schedulingGates: [{}] })],
    ['a pod of kube-system', pod({ namespace: 'kube-system' })],
    ["a pod of Tideline's", pod({ labels: { 'app.kubernetes.io/part-of': 'tideline' } })],
  ])('leaves out %s', (_, each) => {
    expect(demand([], [each])).toBe(0);
  });

  it('leaves out an add-on with everything that it owns', () => {
    const owners = [
      workload('CronJob', { template: undefined }, ADD_ON),
      workload('Job', { parallelism: 2 }, ownedBy('CronJob', 'web')),
    ];
    expect(summary(owners, [pod(ownedBy('Job', 'web'), ours)])).toMatchObject({
      nodes: [{ pods: 0, addOns: 1 }],
      waiting: [],
    });
  });

  it.each([
    [{ namespaces: ['shop'] }, 0],
    [{ selectors: [{ matchLabels: { app: 'web' } }] }, 0],
    [{ selectors: [{ matchExpressions: [{ key: 'team', operator: 'Exists' }] }] }, 0],
    [{ namespaces: ['other'], selectors: [{ matchLabels: { app: 'web', tier: 'x' } }] }, 2],
  ])('excludes %j', (exclude, pods) => {
    expect(
      demand([workload('Deployment', { replicas: 2 }, { labels: { team: 'a' } })], [pod(deployedBy('web'))], {
        exclude,
      }),
    ).toBe(pods);
  });

  it('survives owners that own each other', () => {
    expect(demand([workload('Job', {}, ownedBy('Job', 'web'))])).toBe(1);
  });

  it('counts a custom resource until it is reconciled or has work of its own, in one pool only', () => {
    const database = (status?: object) =>
      projectCustomResource(DATABASE, { metadata: meta('db', { generation: 2 }), status });
    expect(
      [undefined, { observedGeneration: 1 }, { observedGeneration: 2 }, { phase: 'Up' }].map((status) =>
        demand([database(status)]),
      ),
    ).toEqual([1, 1, 0, 0]);
    expect(demand([database(), workload('StatefulSet', { replicas: 3 }, ownedBy('Database', 'db'))])).toBe(3);
    expect(demand([database()], [], {}, [scalerOf('z', { priority: 1, customResources: [DATABASE] })])).toBe(0);
  });
});

describe('shapes', () => {
  it('adds requests up as the scheduler does, taking a limit where there is no request', () => {
    const cpu = (amount: string, more: object = {}) => ({ resources: { requests: { cpu: amount } }, ...more });
    const spec = {
      initContainers: [cpu('250m', { restartPolicy: 'Always' }), cpu('2')],
      containers: [cpu('1'), { resources: { limits: { memory: '1Gi', 'nvidia.com/gpu': 1 } } }],
      overhead: { cpu: '250m' },
    };
    expect(footprintOf(spec, { namespace: 'shop', labels: {} }).requests).toEqual({
      cpu: 2.5,
      memory: 2 ** 30,
      'nvidia.com/gpu': 1,
      pods: 1,
    });
  });

  it('puts the node selector into every affinity term', () => {
    const nodeSelectorTerms = ['a', 'b'].map((key) => ({ matchExpressions: [{ key, operator: 'Exists' }] }));
    const { terms } = constraintsOf({
      nodeSelector: { pool: 'x' },
      affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
    });
    expect(terms.map(({ requirements }) => requirements.map(({ key }) => key))).toEqual([
      ['pool', 'a'],
      ['pool', 'b'],
    ]);
  });

  it('links an anti-affinity term to the pods that it selects, in its own namespace', () => {
    const term = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'web' } } };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
    const labels = { app: 'web' };
    const { nodes, waiting } = summary(
      [],
      [pod({}, { ...ours, affinity }), pod({ labels }), pod({ labels, namespace: 'other' })],
    );
    expect(nodes[0]?.repels).toHaveLength(1);
    expect(waiting.map(({ shape }) => shape?.matches)).toEqual(expect.arrayContaining([nodes[0]?.repels, []]));
  });

  it('groups equal pods, and notes refusals and the pools that exclude them', () => {
    const refused = { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] };
    const pods = ['d', 'c', 'b', 'a'].map((name) => pod({ name }, {}, name < 'c' ? refused : {}));
    const { waiting, otherPools } = summary([], pods, {}, [scalerOf('first', { exclude: { namespaces: ['shop'] } })]);
    expect(waiting).toMatchObject([
      { count: 4, refused: 2, examples: ['shop/a', 'shop/b', 'shop/c'], ignoredBy: ['first'] },
    ]);
    expect(otherPools).toMatchObject([{ name: 'first' }]);
  });
});

it('keeps a node that holds a pod which may not be evicted, or that a pod is nominated for', () => {
  const pinned = pod(
    { namespace: 'kube-system', annotations: { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' } },
    ours,
  );
  expect(summary([], [pinned]).nodes).toMatchObject([{ keep: true }]);
  expect(summary([], [pod({}, {}, { nominatedNodeName: 'ours' })]).nodes).toMatchObject([{ awaited: true, pods: 0 }]);
});

it('accepts a spec with nothing but a provider', () => {
  expect(nodeScalerKind.spec.safeParse({ provider }).success).toBe(true);
  expect(nodeScalerKind.spec.safeParse({ provider, node: { allocatable: { cpu: 'four' } } }).success).toBe(false);
});

// Emptying nodes, on the real scheduler and the real ReplicaSet, StatefulSet and disruption controllers.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startNodeStack, type NodeStack } from '../node-provider/index.ts';
import { consistently, deployment, eventually, isReady, type Pod } from '../stack/index.ts';
import { poolsOn, requesting } from './node-pools.fixture.ts';

const ZONE = 'topology.kubernetes.io/zone';
const COST = 'controller.kubernetes.io/pod-deletion-cost';

let stack: NodeStack;
const { statusOf, reaches, newPool } = poolsOn(() => stack);

beforeAll(async () => {
  // A pod of a workload named `never` is ready only the first time.
  const started = new Set<string>();
  const startupMs = ({ metadata }: Pod): number => {
    const key = `${metadata.namespace}/${metadata.labels?.app}`;
    return metadata.labels?.app === 'never' && started.has(key) ? 1e9 : (started.add(key), 300);
  };
  stack = await startNodeStack({ startupMs });
});
afterAll(() => stack.stop());

/** Nodes of eight cores, which are there before the pods so that the scheduler spreads those over all. */
async function thinPool(name: string, nodes: number, zones: string[] = []) {
  const pool = await newPool(
    name,
    { minNodes: nodes, podsPerNode: 100, node: { allocatable: { cpu: '8' } } },
    { zones },
  );
  await reaches(name, { readyNodes: nodes });
  const least = { ready: Infinity };
  const pods = await pool.home.watch<Pod>('Pod', () => {
    least.ready = Math.min(least.ready, pods.items().filter(isReady).length);
  });
  return {
    ...pool,
    pods: () => pods.items(),
    /** The fewest pods that were ready at any time since consolidation was turned on. */
    least,
    evictions: () => stack.cluster.writes({ subresource: 'eviction', namespace: pool.home.name }),
    marked: async () =>
      (await stack.cluster.list('Node', `pool=${name}`)).filter(
        ({ spec }) => spec.taints.length > 1 || spec.unschedulable,
      ),
    async consolidate(consolidation: object | null = {}) {
      least.ready = Infinity;
      await stack.cluster.patch('NodeScaler', name, {
        spec: { minNodes: 0, consolidation: consolidation && { hold: '1s', ...consolidation } },
      });
    },
    budget: (app: string, spec: object) =>
      pool.home.apply({
        apiVersion: 'policy/v1',
        kind: 'PodDisruptionBudget',
        metadata: { name: app },
        spec: { selector: { matchLabels: { app } }, ...spec },
      }),
  };
}

const pinned = (reason: RegExp) => ({
  consolidation: {
    pinned: expect.arrayContaining([
      expect.objectContaining({ reason: expect.stringMatching(reason) as unknown }),
    ]) as unknown,
  },
});

describe.concurrent('consolidation', () => {
  test('a scale-down is steered to one node, which goes with no eviction', async () => {
    const { scale, running, consolidate, pods, evictions } = await thinPool('steered', 3);
    await scale(15, requesting('1'));
    await running(15);
    await consolidate({ evictionsPerHour: 0 });
    await eventually(() => expect(pods().filter(({ metadata }) => metadata.annotations?.[COST])).toHaveLength(5));
    await scale(10, requesting('1'));
    await reaches('steered', { nodes: 2 });
    await running(10);
    expect(evictions()).toEqual([]);
  });

  test('thin nodes are emptied within the budget, and then all is still', async () => {
    const { scale, running, consolidate, budget, least, evictions, marked, home } = await thinPool('moved', 4);
    await scale(12, requesting('1'));
    await budget('web', { maxUnavailable: 1 });
    await running(12);
    await consolidate();
    await reaches('moved', { nodes: 2, consolidation: { evictions: 6 } });
    await running(12);
    expect([least.ready, await marked()]).toEqual([11, []]);
    await eventually(async () => {
      const count = () =>
        stack.cluster.writes({ name: 'moved' }).length + stack.cluster.writes({ namespace: home.name }).length;
      const before = count();
      await consistently(() => count() === before, 5000);
    });
    expect(evictions().filter(({ code }) => code < 300)).toHaveLength(6);
  });

  test.each(['minAvailable', 'maxUnavailable'])(
    'an only replica under %s: 1 is never down, and its Deployment is not touched',
    async (field) => {
      const name = field.toLowerCase();
      const { scale, running, consolidate, budget, least, home, pods } = await thinPool(name, 2);
      for (const [index, app] of ['one', 'two'].entries()) {
        await scale(1, requesting('1'), app);
        await budget(app, { [field]: 1 });
        await running(index + 1);
      }
      await consolidate();
      await reaches(name, { nodes: 1, consolidation: { evictions: 1 } });
      await eventually(() => expect(pods().map(({ metadata }) => metadata.ownerReferences?.length)).toEqual([1, 1]));
      expect([least.ready, (await home.list('Deployment')).map(({ metadata }) => metadata.generation)]).toEqual([
        2,
        [1, 1],
      ]);
    },
  );

  test('a pod whose replacement is not ready is given back to its ReplicaSet when the move ends', async () => {
    const { scale, running, consolidate, pods, marked } = await thinPool('undone', 2);
    await scale(1, requesting('5'), 'base');
    await running(1);
    await scale(1, requesting('1'), 'never');
    await running(2);
    const names = () =>
      pods()
        .map(({ metadata }) => [
          metadata.name,
          metadata.ownerReferences?.length,
          Object.keys(metadata.annotations ?? {}),
        ])
        .sort();
    const before = names();
    await consolidate();
    await eventually(() => expect(pods()).toHaveLength(3));
    await consolidate(null);
    await eventually(async () => expect([names(), await marked()]).toEqual([before, []]));
  });

  test('pods move within what their spread allows', async () => {
    const { scale, running, consolidate, pods } = await thinPool('spread', 4, ['a', 'b']);
    const spread = {
      topologyKey: ZONE,
      maxSkew: 1,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app: 'web' } },
    };
    await scale(4, { ...requesting('1'), topologySpreadConstraints: [spread] });
    await running(4);
    await consolidate();
    await reaches('spread', { nodes: 2, ...pinned(/no other node that its selectors/) });
    await running(4);
    const zones = (await stack.cluster.list('Node', 'pool=spread')).map(({ metadata }) => metadata.labels?.[ZONE]);
    expect([zones.sort(), new Set(pods().map(({ spec }) => spec.nodeName)).size]).toEqual([['a', 'b'], 2]);
    expect((await statusOf('spread')).consolidation?.evictions).toBe(2);
  });

  test("a volume keeps its pod in the volume's zone", async () => {
    const { home, onPool, running, consolidate, evictions } = await thinPool('volume', 2, ['a', 'b']);
    const storage = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
    for (const [index, zone] of ['a', 'b'].entries()) {
      const [name, claim] = [`disk-${zone}`, `data-db-${String(index)}`];
      const required = { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }] };
      const volume = {
        ...storage,
        capacity: { storage: '1Gi' },
        csi: { driver: 'disks.example.com', volumeHandle: name },
        nodeAffinity: { required },
      };
      await stack.cluster.apply({ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name }, spec: volume });
      const metadata = { name: claim, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } };
      await home.apply({
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata,
        spec: { ...storage, volumeName: name, resources: { requests: { storage: '1Gi' } } },
      });
    }
    const set = deployment('db', 2, { ...onPool, ...requesting('1') }) as { spec: object };
    const volumeClaimTemplates = [
      { metadata: { name: 'data' }, spec: { ...storage, resources: { requests: { storage: '1Gi' } } } },
    ];
    await home.apply({ ...set, kind: 'StatefulSet', spec: { ...set.spec, volumeClaimTemplates } });
    await running(2);
    await consolidate();
    await reaches('volume', pinned(/no other node that its selectors, volumes/));
    await consistently(() => expect(evictions()).toEqual([]), 3000);
  });

  test('a Job finishes before its node goes', async () => {
    const { home, onPool, scale, running, consolidate, pods, evictions } = await thinPool('job', 2);
    await scale(1, { ...requesting('5'), tolerations: [{ operator: 'Exists' }] });
    await running(1);
    const template = { spec: { ...onPool, ...requesting('1'), restartPolicy: 'Never' } };
    await home.apply({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'once' }, spec: { template } });
    await running(2);
    await consolidate();
    await reaches('job', pinned(/Job .* has yet to finish/));
    await consistently(async () => expect((await statusOf('job')).nodes).toBe(2), 3000);
    await stack.kubelet.finishPod(pods().find(({ metadata }) => metadata.name.startsWith('once'))!);
    await reaches('job', { nodes: 1 });
    expect(evictions()).toEqual([]);
  });

  test('a moved pod that stays pending calls the move off, and gets its node back', async () => {
    const { home, scale, running, consolidate, calls, events, cordoned } = await thinPool('stuck', 2);
    await scale(2, requesting('1'));
    await running(2);
    // The template changes under the ReplicaSet alone, so new pods ask for what the running ones do not show.
    const [set] = await home.list('ReplicaSet');
    await home.patch('Deployment', 'web', { spec: { paused: true } });
    const term = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'web' } } };
    const template = {
      spec: { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } },
    };
    await home.patch('ReplicaSet', set!.metadata.name, { spec: { template } });
    await home.patch('Deployment', 'web', { spec: { template } });
    await consolidate();
    await eventually(async () => expect((await events()).map(({ reason }) => reason)).toContain('MoveCalledOff'));
    await running(2);
    expect([await cordoned(), calls('delete'), calls('increase').length]).toEqual([[], [], 1]);
  });

  test('deleting the NodeScaler takes its marks off', async () => {
    const { scale, running, consolidate, pods, marked } = await thinPool('deleted', 2);
    await scale(4, requesting('1'));
    await running(4);
    await consolidate({ evictionsPerHour: 0 });
    const costly = () => pods().filter(({ metadata }) => metadata.annotations?.[COST]);
    await eventually(() => expect(costly()).toHaveLength(2));
    await stack.cluster.delete('NodeScaler', 'deleted');
    await eventually(async () => expect([costly(), await marked()]).toEqual([[], []]));
  });
});

import { NodeActionType } from '@tideline/contracts/nodes';
import { describe, expect, it } from 'vitest';
import { HOST, meta, TestCluster, ZONE } from './cluster.fixture.ts';

const { MOVE, PROVISION, RELEASE, STEER, UNCORDON } = NodeActionType;
const ON = { consolidation: {} };
const STEERED = { key: 'tideline.dev/steered', effect: 'PreferNoSchedule' };
const about = (app: string, topologyKey: string, more: object = {}) => ({
  topologyKey,
  labelSelector: { matchLabels: { app } },
  ...more,
});
const required = (type: string, ...terms: object[]) => ({
  affinity: { [type]: { requiredDuringSchedulingIgnoredDuringExecution: terms } },
});
const spread = (key: string, more: object = {}) => ({
  topologySpreadConstraints: [about('web', key, { maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...more })],
});
const claiming = (claimName: string) => ({ volumes: [{ name: 'v', persistentVolumeClaim: { claimName } }] });
const budget = (name: string, spec: object, disruptionsAllowed: number) => ({
  metadata: meta(name),
  spec: { selector: { matchLabels: { app: 'web' } }, ...spec },
  status: { disruptionsAllowed, observedGeneration: 1 },
});

/** `thin` is in zone a with `near`, and `far` in zone b. The two are 60% used, and `web` has the given pods besides. */
function pool(options: Parameters<TestCluster['workload']>[2] = {}, on = ['thin', 'far']) {
  return new TestCluster()
    .node('thin', { [ZONE]: 'a', disk: 'ssd' })
    .node('near', { [ZONE]: 'a' })
    .node('far', { [ZONE]: 'b' })
    .workload('base', ['near', 'far'], { cpu: 6 })
    .workload('web', on, options);
}

function steer(cluster: TestCluster, name = 'thin') {
  cluster.find('nodes', name).spec.taints.push(STEERED);
  for (const pod of cluster.pods) pod.metadata.annotations['controller.kubernetes.io/pod-deletion-cost'] = '0';
}

/** What is decided once the hold is over: `moves`, or why the node stays. */
function fate(cluster: TestCluster, spec: object = ON) {
  if (cluster.decide(0, spec).action?.type === STEER) steer(cluster);
  const { action, pinned } = cluster.decide(600, spec);
  return action?.type === MOVE ? 'moves' : pinned.find(({ node }) => node === 'thin')?.reason;
}

function cordoned(cluster: TestCluster, spec: object = ON) {
  expect(fate(cluster, spec)).toBe('moves');
  const thin = cluster.find('nodes', 'thin');
  thin.spec.unschedulable = true;
  thin.metadata.annotations = { 'tideline.dev/draining': new Date(600_000).toISOString() };
  return cluster;
}

describe('steering', () => {
  it('comes first, and evicts nothing before the hold', () => {
    const cluster = pool();
    expect(cluster.decide(0, ON).action).toMatchObject({ type: STEER, instances: ['thin'] });
    steer(cluster);
    expect(cluster.decide(1, ON)).toMatchObject({ action: undefined, code: 'ConsolidationHold', next: 600 });
  });

  it('is all that happens above the threshold, or with no evictions allowed', () => {
    expect(fate(pool(), { consolidation: { threshold: 0.1 } })).toBeUndefined();
    expect(fate(pool(), { consolidation: { evictionsPerHour: 0 } })).toBe('evictionsPerHour is 0');
  });

  it('marks a pod that lands later once, even if the mark is refused', () => {
    const cluster = pool();
    steer(cluster);
    cluster.workload('late', ['thin', 'near']);
    expect([1, 5].map((seconds) => cluster.decide(seconds, ON).action?.type)).toEqual([STEER, undefined]);
  });

  it('needs the slack to begin, and ends only when the pods no longer fit', () => {
    const cluster = pool({ cpu: 2 });
    const spec = { consolidation: { slack: 0.3 } };
    expect(cluster.decide(0, spec)).toMatchObject({
      action: undefined,
      pinned: [{ reason: expect.stringContaining('30% free') }],
    });
    steer(cluster);
    expect(cluster.decide(1000, spec).action).toBeUndefined();
    cluster.workload('more', ['near', 'far'], { cpu: 2 }).workload('most', ['near', 'far'], { cpu: 0.5 });
    expect(cluster.decide(2000, spec).action).toMatchObject({ type: UNCORDON, instances: ['thin'] });
  });

  it('is undone when consolidation is turned off', () => {
    const cluster = pool();
    steer(cluster);
    expect(cluster.decide(0, {}).action).toMatchObject({ type: UNCORDON, instances: ['thin'] });
  });

  it('turns to another node when the steered one has waited for an hour', () => {
    const cluster = new TestCluster().node('job').node('thin').node('full');
    cluster.workload('batch', ['job'], { kind: 'Job', cpu: 3, spec: { restartPolicy: 'Never' } });
    cluster.workload('web', ['thin', 'thin', 'thin', 'thin', 'full', 'full', 'full', 'full', 'full', 'full']);
    steer(cluster, 'job');
    cluster.decide(0, ON);
    expect(cluster.decide(3599, ON).action).toBeUndefined();
    expect(cluster.decide(3600, ON).action).toMatchObject({ type: UNCORDON, instances: ['job'] });
    cluster.find('nodes', 'job').spec.taints = [];
    expect(cluster.decide(3601, ON).action).toMatchObject({ type: STEER, instances: ['thin'] });
  });

  it.each([[{ minNodes: 3 }], [{ podsPerNode: 1 }], [{ headroom: { pods: 2, requests: { cpu: 3.5 } } }]])(
    'keeps to %j',
    (spec) => {
      expect(pool().decide(0, { ...ON, ...spec }).action?.type).not.toBe(STEER);
    },
  );

  it('lets every idle node go after one hold', () => {
    const cluster = pool({}, ['near', 'far']).node('idle');
    cluster.decide(0, ON);
    expect(cluster.decide(120, ON).action).toMatchObject({ type: RELEASE, to: 2 });
  });
});

describe('a thin node', () => {
  const NO_PLACE = /has no other node that its selectors/;

  it.each<[string, Parameters<typeof pool>[0], RegExp, string[]?]>([
    ['ordinary pods', {}, /^moves/],
    ['no room elsewhere', { cpu: 4.5 }, /no other node with room/, ['thin']],
    ['a selector that only it meets', { spec: { nodeSelector: { disk: 'ssd' } } }, NO_PLACE],
    ['a host port that one node has free', { spec: { containers: [{ ports: [{ hostPort: 80 }] }] } }, /^moves/],
    [
      'a host port that none has',
      { spec: { containers: [{ ports: [{ hostPort: 80 }] }] } },
      NO_PLACE,
      ['thin', 'near', 'far'],
    ],
    ['anti-affinity by host', { spec: required('podAntiAffinity', about('web', HOST)) }, /^moves/],
    [
      'anti-affinity on every host',
      { spec: required('podAntiAffinity', about('web', HOST)) },
      NO_PLACE,
      ['thin', 'near', 'far'],
    ],
    ['anti-affinity by zone', { spec: required('podAntiAffinity', about('base', ZONE)) }, NO_PLACE],
    ['affinity to pods elsewhere', { spec: required('podAffinity', about('base', HOST)) }, /^moves/],
    ['affinity to its own pods', { spec: required('podAffinity', about('web', HOST)) }, NO_PLACE, ['thin', 'thin']],
    ['a spread over zones', { spec: spread(ZONE) }, /^moves/],
    ['a spread over hosts, in which it stays a domain', { spec: spread(HOST) }, NO_PLACE, ['thin', 'near', 'far']],
    [
      'such a spread that honours taints',
      { spec: spread(HOST, { nodeTaintsPolicy: 'Honor' }) },
      /^moves/,
      ['thin', 'near', 'far'],
    ],
    [
      'such a spread that is only a wish',
      { spec: spread(HOST, { whenUnsatisfiable: 'ScheduleAnyway' }) },
      /^moves/,
      ['thin', 'near', 'far'],
    ],
    ['a spread that wants more domains', { spec: spread(ZONE, { minDomains: 3 }) }, NO_PLACE, ['thin', 'near', 'far']],
    ['another scheduler', { spec: { schedulerName: 'volcano' } }, /scheduler volcano, which is not modelled/],
    ['resource claims', { spec: { resourceClaims: [{}] } }, /resource claims, which are not modelled/],
    ["a folder of the node's", { spec: { volumes: [{ name: 'v', hostPath: {} }] } }, /hostPath, which is not modelled/],
    [
      'affinity by namespace labels',
      { spec: required('podAffinity', about('base', HOST, { namespaceSelector: { matchLabels: { a: 'b' } } })) },
      /not modelled/,
    ],
    ['pods that tolerate everything', { spec: { tolerations: [{ operator: 'Exists' }] } }, /could come back/],
    ['a pod without a controller', { kind: 'Pod' }, /no Deployment or StatefulSet/],
    ['a Job', { kind: 'Job', spec: { restartPolicy: 'Never' } }, /has yet to finish/],
    ['a rollout', { own: { status: { updatedReplicas: 1 } } }, /rollout/],
    ['replicas that are not ready', { status: { conditions: [] } }, /all its replicas to be ready/],
    ['do-not-disrupt', { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } }, /not to be removed/],
    [
      'do-not-disrupt that cannot be read',
      { annotations: { 'karpenter.sh/do-not-disrupt': '4 hours' } },
      /not to be removed/,
    ],
    [
      'do-not-disrupt that still runs',
      { annotations: { 'karpenter.sh/do-not-disrupt': '11m' } },
      /not to be disrupted yet/,
    ],
    ['do-not-disrupt that has run out', { annotations: { 'karpenter.sh/do-not-disrupt': '10m' } }, /^moves/],
    ["a StatefulSet's only pod", { kind: 'StatefulSet' }, /only replica, and cannot run beside/, ['thin']],
    [
      'an only pod that must not run twice',
      { own: { spec: { strategy: { type: 'Recreate' } } } },
      /only replica/,
      ['thin'],
    ],
  ])('with %s', (_, options, expected, on) => {
    expect(fate(pool(options, on))).toMatch(expected);
  });

  it('stays when pods elsewhere, even outside the pool, repel its own', () => {
    const cluster = pool({}, ['thin', 'thin']).node('other', { [ZONE]: 'b' });
    cluster.outside.add('other');
    cluster.workload('hermit', ['near'], { spec: required('podAntiAffinity', about('web', HOST)) });
    cluster.workload('recluse', ['other'], { spec: required('podAntiAffinity', about('web', ZONE)) });
    expect(fate(cluster)).toMatch(NO_PLACE);
  });

  it.each([
    ['its zone has another node', 'a', 9, /^moves/],
    ['its zone has none', 'c', 9, NO_PLACE],
    ['the other node can attach no more', 'a', 0, NO_PLACE],
  ])('with a volume, when %s', (_, zone, count, expected) => {
    const cluster = pool({ kind: 'StatefulSet' });
    Object.assign(cluster.pods.at(-2).spec, claiming('data'));
    const nodeSelectorTerms = [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }];
    cluster.claims = [{ metadata: meta('data'), spec: { volumeName: 'disk', accessModes: ['ReadWriteOnce'] } }];
    cluster.volumes = [
      { metadata: meta('disk'), spec: { csi: { driver: 'disks' }, nodeAffinity: { required: { nodeSelectorTerms } } } },
    ];
    cluster.csiNodes = [{ metadata: meta('near'), spec: { drivers: [{ name: 'disks', allocatable: { count } }] } }];
    expect(fate(cluster)).toMatch(expected);
  });

  it.each([
    [[budget('one', { maxUnavailable: 1 }, 1)], /^moves/],
    [[budget('one', { minAvailable: 2 }, 0)], /waits for the disruption budget shop\/one/],
    [[budget('one', { maxUnavailable: '0%' }, 0)], /allows none/],
    [[budget('one', {}, 1), budget('two', {}, 1)], /two disruption budgets/],
  ])('under the budgets %#', (budgets, expected) => {
    expect(fate(Object.assign(pool(), { budgets }))).toMatch(expected);
  });

  it.each([
    [{ busyPods: { annotation: 'busy' } }, 'True', { busy: 'yes' }, /is busy/],
    [{ busyPods: { annotation: 'busy' } }, 'True', { busy: 'false' }, /^moves/],
    [{ busyPods: { http: { port: 80 } } }, 'True', {}, /may be busy/],
    [{ signals: [{ name: 'q', redis: { address: 'r:1', key: 'k', inProgressKey: 'p' } }] }, 'True', {}, /may be busy/],
    [{ scaleDown: { onlyIdle: true } }, 'False', {}, /^moves/],
    [{ scaleDown: { onlyIdle: true } }, 'True', { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'true' }, /^moves/],
  ])('with workers under %j, Active=%s and %j', (spec, status, annotations, expected) => {
    const policy = {
      metadata: meta('web'),
      spec: { targetRef: { kind: 'Deployment', name: 'web' }, ...spec },
      status: { conditions: [{ type: 'Active', status }] },
    };
    expect(fate(Object.assign(pool({ annotations }), { policies: [policy] }))).toMatch(expected);
  });

  it('waits for a rollout anywhere in the pool, unless that has stuck', () => {
    const cluster = pool().workload('other', ['near', 'far'], { own: { status: { updatedReplicas: 1 } } });
    cluster.pods.at(-1).metadata.creationTimestamp = new Date(500_000).toISOString();
    expect(fate(cluster)).toBe('Deployment shop/other is rolling out');
    expect(cluster.decide(1100, ON).action?.type).toBe(MOVE);
  });

  it('waits while a pod is pending, or the view is stale', () => {
    const cluster = pool();
    steer(cluster);
    cluster.decide(0, ON);
    expect(cluster.decide(600, ON, { stale: true }).action).toBeUndefined();
    expect(cluster.workload('new', ['']).decide(601, ON).action).toBeUndefined();
  });

  it('waits for quiet hours to end, and takes a mistake in them for quiet', () => {
    const cron = { start: '0 0 * * *', end: '0 1 * * *' };
    const spec = { consolidation: { quietHours: [{ name: 'night', cron }] } };
    const cluster = pool();
    expect(fate(cluster, spec)).toBe('the quiet hours night are on');
    expect([cluster.decide(601, spec).next, cluster.decide(3600, spec).action?.type]).toEqual([3600, MOVE]);
    expect(fate(pool(), { consolidation: { quietHours: [{ cron, timeZone: 'Mars' }] } })).toMatch(
      /quietHours\[0\].timeZone/,
    );
  });

  it("stays if its pods would pass a workload's hourly limit", () => {
    const spec = { consolidation: { evictionsPerHour: 2 } };
    expect(fate(pool({}, ['thin', 'thin', 'thin']), spec)).toMatch(/3 pods of Deployment shop\/web would pass/);
    const cluster = pool({}, ['thin', 'thin']);
    steer(cluster);
    cluster.decide(0, spec);
    cluster.state!.checkpoint!.consolidation!.evictions = [{ workload: 'Deployment shop/web', atMs: 0 }];
    expect(fate(cluster, spec)).toMatch(/would pass/);
    expect(cluster.decide(3600, spec).action?.type).toBe(MOVE);
  });
});

describe('a move', () => {
  function rebind(cluster: TestCluster, name: string, nodeName: string | undefined, conditions: object[]) {
    const pod = cluster.find('pods', name);
    Object.assign(pod, { spec: { ...pod.spec, nodeName }, status: { conditions } });
  }
  const READY = [{ type: 'Ready', status: 'True' }];

  it('evicts one pod at a time, each when the last is ready again, and then releases the node', () => {
    const cluster = cordoned(pool({}, ['thin', 'thin']));
    expect(cluster.decide(601, ON).action?.move).toMatchObject({ pod: 'shop/web-0', replace: false });
    expect(cluster.decide(602, ON).action).toBeUndefined();
    rebind(cluster, 'web-0', 'near', []);
    expect(cluster.decide(630, ON)).toMatchObject({
      action: undefined,
      message: expect.stringContaining('to be ready'),
    });
    rebind(cluster, 'web-0', 'near', READY);
    expect(cluster.decide(631, ON).action?.move?.pod).toBe('shop/web-1');
    rebind(cluster, 'web-1', 'far', []);
    expect(cluster.decide(632, ON)).toMatchObject({
      action: { type: RELEASE, instances: ['thin'] },
      state: { checkpoint: { consolidation: { evicted: 2 } } },
    });
  });

  it("starts an only pod's replacement first, although a budget would not let it go", () => {
    const cluster = cordoned(Object.assign(pool({}, ['thin']), { budgets: [budget('one', { minAvailable: 1 }, 0)] }));
    expect(cluster.decide(601, ON).action?.move).toMatchObject({ pod: 'shop/web-0', replace: true });
    const old = cluster.find('pods', 'web-0');
    cluster.pods.push({ ...structuredClone(old), metadata: { ...old.metadata, name: 'web-new' } });
    old.metadata = meta('web-0', { labels: { app: 'web' }, annotations: { 'tideline.dev/replaced': 'web-abc' } });
    rebind(cluster, 'web-new', 'near', []);
    expect(cluster.decide(700, ON)).toMatchObject({
      action: undefined,
      message: expect.stringContaining('its replacement'),
    });
    rebind(cluster, 'web-new', 'near', READY);
    cluster.budgets = [budget('one', { minAvailable: 1 }, 1)];
    expect(cluster.decide(701, ON).action?.move).toMatchObject({ pod: 'shop/web-0', replace: false });
  });

  it('is called off by a pod that stays pending, buys nothing for it, and is not tried again for an hour', () => {
    const cluster = cordoned(pool({}, ['thin', 'thin']));
    cluster.decide(601, ON);
    rebind(cluster, 'web-0', undefined, [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }]);
    expect(cluster.decide(602, ON)).toMatchObject({ action: { type: UNCORDON }, code: 'MoveCalledOff' });
    cluster.find('nodes', 'thin').spec.unschedulable = false;
    expect(cluster.decide(603, ON).action).toBeUndefined();
    rebind(cluster, 'web-0', 'thin', READY);
    cluster.decide(604, ON);
    expect([4201, 4202].map((seconds) => cluster.decide(seconds, ON).action?.type)).toEqual([undefined, MOVE]);
  });

  it.each<[string, number, (cluster: TestCluster) => unknown]>([
    ['the room is taken', 601, (cluster) => cluster.workload('more', ['near', 'far'], { cpu: 3.5 })],
    [
      'a pod asks to stay',
      601,
      (cluster) => (cluster.find('pods', 'web-0').metadata.annotations['karpenter.sh/do-not-disrupt'] = '1h'),
    ],
    [
      'a rollout begins',
      601,
      (cluster) => {
        cluster.find('workloads', 'base').status.updatedReplicas = 0;
        cluster.find('pods', 'base-0').metadata.creationTimestamp = new Date(600_000).toISOString();
      },
    ],
    ['a budget stays spent', 1200, (cluster) => (cluster.budgets = [budget('one', {}, 0)])],
  ])('is called off when %s', (_, seconds, change) => {
    const cluster = cordoned(pool());
    change(cluster);
    expect(cluster.decide(seconds, ON).code).toBe('MoveCalledOff');
  });

  it('that a purchase follows holds the next one back', () => {
    const cluster = cordoned(pool({}, ['thin', 'far']));
    rebind(cluster, 'web-0', 'near', READY);
    cluster.decide(610, ON);
    cluster.nodes.shift();
    expect(cluster.workload('big', ['', ''], { cpu: 4 }).decide(700, ON).action?.type).toBe(PROVISION);
    cluster.node('thin');
    cluster.pods.splice(-2);
    cluster.workloads.pop();
    rebind(cluster, 'web-0', 'thin', READY);
    steer(cluster);
    cluster.decide(800, ON);
    expect([2499, 2500].map((seconds) => cluster.decide(seconds, ON).action?.type)).toEqual([undefined, MOVE]);
  });
});

import { InvalidField } from '@tideline/contracts';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decideNodes } from './decide-nodes.ts';
import { node, question, waiting } from './fixtures.ts';

const decide = (...args: Parameters<typeof question>) => decideNodes(question(...args), 60_000);
const wanted = (...args: Parameters<typeof question>) => decide(...args).answer.wanted;
const template = (fields: object) => ({ labels: {}, taints: [], allocatable: {}, ...fields });
const sized = (allocatable: object) => ({ podsPerNode: 1000, node: template({ allocatable }) });
const needs = (key: string, operator: string, ...values: string[]) => ({ requirements: [{ key, operator, values }] });
const apart = { repels: ['a'], matches: ['a'] };

describe('the size', () => {
  it('is 3 for 20 pods at 8 a node, whether or not they are placed', () => {
    expect(wanted({ waiting: [waiting(20)] })).toBe(3);
    expect(wanted({ nodes: [node('a', { pods: 7 }), node('b', { pods: 13 })] })).toBe(3);
  });

  it('is 1 for an unreconciled resource or a pod that is shutting down, and 0 for add-ons', () => {
    expect(wanted({ unreconciled: 1 })).toBe(1);
    expect(decide({ nodes: [node('a', { finishing: 2 })] }).answer).toMatchObject({ wanted: 1, demand: 0 });
    expect(wanted({ nodes: [node('a', { addOns: 5 })] })).toBe(0);
  });

  it('gives each pod that repels its like a node', () => {
    expect(wanted({ nodes: [node('a', { pods: 1, ...apart })], waiting: [waiting(3, apart), waiting(2)] })).toBe(4);
  });

  it('says what the cap holds back, and whose cap it is', () => {
    const { answer, reasons } = decide({ waiting: [waiting(100)] });
    expect(answer).toMatchObject({ wanted: 13, target: 10 });
    expect(reasons.map(({ message }) => message)).toEqual([
      '13 nodes wanted: demand is 100, at 8 pods a node',
      '13 nodes wanted, but maxNodes is 10; what does not fit stays Pending, of shop/web-1 and 99 more',
      'Asking for 10 more nodes',
    ]);
    expect(decide({ waiting: [waiting(100)], providerMax: 4 }).reasons[1]?.message).toMatch(/provider's maximum is 4/);
  });

  it('keeps minNodes with no demand', () => {
    expect(decide({}, { minNodes: 2 }).answer.action).toMatchObject({ from: 0, to: 2 });
  });
});

describe('packing', () => {
  it("takes the DaemonSets' share first, but only of those that run on the pool", () => {
    const daemon = (fields: object) => waiting(1, { requests: { cpu: 1 }, ...fields }).shape!;
    const seen = { waiting: [waiting(12, { requests: { cpu: 1 } })] };
    expect(wanted(seen, sized({ cpu: 4 }))).toBe(3);
    expect(wanted({ ...seen, daemons: [daemon({})] }, sized({ cpu: 4 }))).toBe(4);
    expect(wanted({ ...seen, daemons: [daemon({ terms: [needs('gpu', 'Exists')] })] }, sized({ cpu: 4 }))).toBe(3);
  });

  it('is bound by the scarcest resource, devices included', () => {
    const pods = waiting(6, { requests: { cpu: 0.1, 'nvidia.com/gpu': 1 } });
    expect(wanted({ waiting: [pods] }, sized({ cpu: 64, 'nvidia.com/gpu': 2 }))).toBe(3);
  });

  it('is not thrown by the rounding of millicores', () => {
    expect(wanted({ waiting: [waiting(3, { requests: { cpu: 0.1 } })] }, sized({ cpu: 0.3 }))).toBe(1);
  });

  it('fills the gaps that large pods leave, and those on busy nodes', () => {
    const pods = [waiting(4, { requests: { cpu: 1 } }), waiting(4, { requests: { cpu: 3 } })];
    expect(wanted({ waiting: pods }, sized({ cpu: 4 }))).toBe(4);
    const nodes = ['a', 'b'].map((name) => node(name, { pods: 1, requested: { cpu: 2.5 } }));
    expect(wanted({ nodes, waiting: [waiting(2, { requests: { cpu: 1.5 } })] }, sized({ cpu: 4 }))).toBe(2);
    expect(wanted({ nodes, waiting: [waiting(1, { requests: { cpu: 2 } })] }, sized({ cpu: 4 }))).toBe(3);
  });

  it('uses the room on every one of thousands of nodes', () => {
    const nodes = Array.from({ length: 3000 }, (_, index) =>
      node(`n${String(index)}`, { pods: 1, requested: { cpu: 3 } }),
    );
    const pods = [waiting(1, { requests: { cpu: 4 } }), waiting(3000, { requests: { cpu: 1 } })];
    expect(wanted({ nodes, waiting: pods }, sized({ cpu: 4 }))).toBe(3001);
  });

  it('keeps room for the headroom, in gaps if there are any, and with no demand too', () => {
    const policy = { ...sized({ cpu: 4 }), headroom: { pods: 3, requests: { cpu: 1 } } };
    const holding = (cpu: number) => ({ nodes: [node('a', { pods: 1, requested: { cpu } })] });
    expect([{}, holding(1), holding(2)].map((seen) => wanted(seen, policy))).toEqual([1, 1, 2]);
    expect(wanted({ waiting: [waiting(6)] }, { headroom: { pods: 3, requests: {} } })).toBe(2);
    const { answer } = decide({}, { ...policy, headroom: { pods: 1, requests: { cpu: 5 } } });
    expect(answer).toMatchObject({ wanted: 0, unfit: [{ examples: ['headroom'] }] });
  });

  it('keeps apart two workloads when only one repels the other', () => {
    const pods = [waiting(2, { repels: ['a'] }), waiting(2, { matches: ['a'] })];
    expect(wanted({ waiting: pods }, sized({ cpu: 4 }))).toBe(2);
  });

  it('agrees with placing the pods one by one', async () => {
    const groups = fc.array(
      fc.record({ cpu: fc.integer({ min: 1, max: 16 }), count: fc.integer({ min: 1, max: 30 }) }),
      { minLength: 1 },
    );
    const property = fc.property(groups, (all) => {
      const free: number[] = [];
      for (const cpu of all.flatMap((group) => Array<number>(group.count).fill(group.cpu)).sort((a, b) => b - a)) {
        const index = free.findIndex((room) => room >= cpu);
        if (index < 0) free.push(16 - cpu);
        else free[index]! -= cpu;
      }
      const pods = all.map(({ cpu, count }) => waiting(count, { requests: { cpu } }));
      expect(wanted({ waiting: pods }, sized({ cpu: 16 }))).toBe(free.length);
    });
    await fc.assert(property, { seed: 7, numRuns: 300 });
  });
});

describe('which pods count', () => {
  const pool = { node: template({ labels: { pool: 'burst', cores: '8' } }) };

  it.each([
    [[needs('pool', 'In', 'burst')], 1],
    [[needs('pool', 'In', 'other')], 0],
    [[needs('pool', 'In', 'other'), needs('cores', 'Gt', '4')], 1],
    [[needs('cores', 'Lt', '4')], 0],
    [[needs('pool', 'NotIn', 'burst')], 0],
    [[needs('gpu', 'DoesNotExist')], 1],
    [[needs('constructor', 'Exists')], 0],
    [[needs('kubernetes.io/arch', 'In', 'arm64')], 1],
    [[needs('kubernetes.io/hostname', 'In', 'some-node')], 0],
  ])('by labels: %j', (terms, nodes) => {
    expect(wanted({ waiting: [waiting(1, { terms })] }, pool)).toBe(nodes);
  });

  it.each([
    [[], 0],
    [[{ key: 'burst', value: 'yes', effect: 'NoSchedule' }], 1],
    [[{ key: 'burst', value: 'no', effect: '' }], 0],
    [[{ key: 'burst', effect: 'NoExecute' }], 0],
    [[{ key: '', effect: '' }], 1],
  ])('by taints: %j', (tolerations, nodes) => {
    const taints = [
      { key: 'burst', value: 'yes', effect: 'NoSchedule' },
      { key: 'soft', value: '', effect: 'PreferNoSchedule' },
    ];
    expect(wanted({ waiting: [waiting(1, { tolerations })] }, { node: template({ taints }) })).toBe(nodes);
  });

  it('names a pod that no node could hold, and adds none for it', () => {
    const { answer } = decide({ waiting: [waiting(2, { requests: { memory: 2 ** 34 } })] }, sized({ memory: 2 ** 33 }));
    expect(answer).toMatchObject({ wanted: 0, demand: 0 });
    expect(answer.unfit).toEqual([
      { examples: ['shop/web-1'], count: 2, reason: 'it requests 16384Mi memory, and an empty node has 8192Mi' },
    ]);
  });

  it('names a pod that is meant for other nodes only once the scheduler refuses it', () => {
    const shape = { terms: [needs('pool', 'In', 'other')] };
    expect(decide({ waiting: [waiting(1, shape)] }).answer.unfit).toEqual([]);
    expect(decide({ waiting: [waiting(1, shape, { refused: 1 })] }).answer.unfit[0]?.reason).toMatch(/pool In other/);
  });

  it('leaves a pod to a preferred pool, unless that pool cannot hold it or excludes it', () => {
    const otherPools = [{ name: 'small', preferred: true, node: template({ allocatable: { cpu: 2 } }) }];
    expect(wanted({ otherPools, waiting: [waiting(1, { requests: { cpu: 1 } })] })).toBe(0);
    expect(wanted({ otherPools, waiting: [waiting(1, { requests: { cpu: 3 } })] })).toBe(1);
    expect(wanted({ otherPools, waiting: [waiting(1, {}, { ignoredBy: ['small'] })] })).toBe(1);
  });
});

describe('a pod that the scheduler refuses', () => {
  const refused = [waiting(1, {}, { refused: 1 })];
  const busy = node('a', { pods: 1 });

  it('adds one node', () => {
    expect(wanted({ nodes: [busy], waiting: refused })).toBe(2);
  });

  it('waits until every node has been Ready for 10 s', () => {
    const verdict = decide({ nodes: [{ ...busy, readyChangedAtMs: 55_000 }], waiting: refused });
    expect([verdict.answer.wanted, verdict.askAgainAtMs]).toEqual([1, 65_000]);
  });

  it('adds none while a node is joining, one is empty, or the view is stale', () => {
    expect(wanted({ size: 2, nodes: [busy], waiting: refused })).toBe(2);
    expect(wanted({ nodes: [busy, node('b')], waiting: refused })).toBe(1);
    expect(wanted({ nodes: [busy], waiting: refused, stale: true })).toBe(1);
  });

  it('adds one although an empty node exists, if someone has cordoned it', () => {
    expect(wanted({ nodes: [node('a', { cordoned: true })], waiting: refused })).toBe(2);
  });
});

it.each([
  ['policy', {}],
  ['policy.podsPerNode', question({}, { podsPerNode: 0 })],
  ['policy.maxNodes', question({}, { minNodes: 11 })],
  ['policy.holdMs', question({}, { holdMs: NaN })],
  ['observation.size', question({ size: -1 })],
  ['observation.nodes[1].instance', question({ nodes: [node('a'), node('a')] })],
  ['observation.waiting[0].shape.requests.cpu', question({ waiting: [waiting(1, { requests: { cpu: Infinity } })] })],
  ['observation.waiting', question({ waiting: Array(20_001).fill(waiting(1)) })],
])('refuses a bad %s', (field, bad) => {
  expect(() => decideNodes(bad, 0)).toThrow(InvalidField);
  expect(() => decideNodes(bad, 0)).toThrow(`${field}: `);
});

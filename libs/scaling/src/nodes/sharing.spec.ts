import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { node, waiting } from './fixtures.ts';
import { sharePods, type PoolOffer } from './sharing.ts';

function pool(
  name: string,
  cpu: number,
  { maxNodes = 100, gpus = 0, ...fields }: Partial<PoolOffer> & { maxNodes?: number; gpus?: number } = {},
): PoolOffer {
  const template = { labels: {}, taints: [], allocatable: { cpu, ...(gpus > 0 && { 'nvidia.com/gpu': gpus }) } };
  const policy = { minNodes: 0, maxNodes, podsPerNode: 100, paused: false, node: template };
  const blank = {
    priority: 0,
    price: undefined,
    providerMax: undefined,
    unavailable: undefined,
    checkpoint: undefined,
  };
  return { name, policy, ...blank, nodes: [], size: fields.nodes?.length ?? 0, ...fields };
}

const pods = (count: number, cpu = 1, fields = {}) => waiting(count, { requests: { cpu } }, fields);
const share = (groups: ReturnType<typeof pods>[], ...offers: PoolOffer[]) => sharePods(groups, offers, [], 60_000);
function counts(...args: Parameters<typeof share>) {
  const totals = [...share(...args)].map(([name, { waiting: taken }]) => [
    name,
    taken.reduce((sum, { count }) => sum + count, 0),
  ]);
  return Object.fromEntries(totals.filter(([, count]) => count !== 0));
}

describe('the pool that grows', () => {
  const [small, large] = [pool('small', 4, { price: 1 }), pool('large', 16, { price: 3 })];

  it('is the cheapest for the whole batch', () => {
    expect([counts([pods(8)], small, large), counts([pods(16)], small, large)]).toEqual([{ small: 8 }, { large: 16 }]);
    expect(share([pods(16)], small, large).get('large')?.chosenBecause).toBe('this pool is first by price');
  });

  it('has the highest priority, whatever it costs', () => {
    expect(counts([pods(1)], small, { ...large, priority: 1 })).toEqual({ large: 1 });
  });

  it('has a price if any has', () => {
    expect(counts([pods(1)], pool('a', 1), large)).toEqual({ large: 1 });
  });

  it('otherwise wastes least, and idle devices count most', () => {
    expect(counts([pods(3, 3)], pool('a', 4), pool('b', 10))).toEqual({ b: 3 });
    expect(counts([pods(4)], pool('a', 4, { gpus: 1 }), pool('b', 16))).toEqual({ b: 4 });
  });

  it('is the first by name when the size of a node is not known', () => {
    const unsized = pool('b', 1);
    unsized.policy.node = undefined;
    expect(counts([pods(1)], unsized, pool('a', 64))).toEqual({ a: 1 });
  });

  it('is none, if the gaps beside pods that have no choice will do', () => {
    expect(counts([pods(1, 10), pods(6)], small, large)).toEqual({ large: 7 });
  });
});

describe('demand passes on', () => {
  const dear = pool('dear', 4, { price: 9 });

  it('when a pool is full, and what none can take stays with the first', () => {
    expect(counts([pods(20)], pool('cheap', 4, { price: 1, maxNodes: 2 }), dear)).toEqual({ cheap: 8, dear: 12 });
    expect(counts([pods(20)], pool('cheap', 4, { price: 1, providerMax: 1 }), { ...dear, providerMax: 1 })).toEqual({
      cheap: 16,
      dear: 4,
    });
  });

  it('when it is paused or backing off, and says so', () => {
    const shares = share([pods(4)], pool('cheap', 4, { price: 1, unavailable: 'backing off' }), dear);
    expect(shares.get('dear')).toMatchObject({ waiting: [{ count: 4 }], chosenBecause: 'cheap is backing off' });
  });

  it('and does not come back to buy twice', () => {
    expect(counts([pods(8)], pool('cheap', 4, { price: 1 }), { ...dear, size: 2 })).toEqual({ dear: 8 });
  });

  it('from a full pool whose room the scheduler does not use', () => {
    const full = pool('cheap', 4, { price: 1, maxNodes: 1, nodes: [node('a', { pods: 1, requested: { cpu: 1 } })] });
    expect([counts([pods(1)], full, dear), counts([pods(1, 1, { refused: 1 })], full, dear)]).toEqual([
      { cheap: 1 },
      { dear: 1 },
    ]);
  });

  it('but not from a pool that excludes nothing to one that excludes it, nor once it has stalled', () => {
    const paused = pool('cheap', 4, { price: 1, unavailable: 'paused' });
    expect(counts([pods(1, 1, { ignoredBy: ['dear'] })], paused, dear)).toEqual({ cheap: 1 });
    const group = pods(80);
    const checkpoint = {
      nodeIdleAtMs: {},
      joiningAtMs: {},
      unfilled: 0,
      futileUntilAtMs: {},
      stalled: { [group.id]: 80 },
    };
    expect(counts([group], pool('cheap', 4, { price: 1, maxNodes: 1, checkpoint }), dear)).toEqual({ cheap: 80 });
  });
});

it('gives each pod to exactly one pool, in whatever order the pools are listed', async () => {
  const anyPool = fc.record({
    cpu: fc.constantFrom(4, 8, 16),
    price: fc.option(fc.nat(5), { nil: undefined }),
    maxNodes: fc.nat(4),
    size: fc.nat(2),
    unavailable: fc.constantFrom(undefined, 'paused'),
  });
  const anyGroups = fc.uniqueArray(
    fc.record({ cpu: fc.integer({ min: 1, max: 4 }), count: fc.integer({ min: 1, max: 40 }) }),
    { selector: ({ cpu }) => cpu },
  );
  const property = fc.property(fc.array(anyPool, { minLength: 2, maxLength: 5 }), anyGroups, (given, all) => {
    const offers = given.map(({ cpu, ...fields }, index) => pool(`p${String(index)}`, cpu, fields));
    const groups = all.map(({ cpu, count }) => pods(count, cpu));
    const taken = counts(groups, ...offers);
    expect(Object.values<number>(taken).reduce((a, b) => a + b, 0)).toBe(
      all.reduce((sum, { count }) => sum + count, 0),
    );
    expect(counts(groups, ...offers.toReversed())).toEqual(taken);
  });
  await fc.assert(property, { seed: 7, numRuns: 200 });
});

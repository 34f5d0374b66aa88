import { describe, expect, it } from 'vitest';
import { readPolicy, renderHtml, simulate } from './index.ts';

const HOUR = 3600;

function demand(hours: number, rowSeconds: number, rate: (second: number, random: () => number) => number) {
  let seed = 1;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const arrivals = new Float64Array(hours * HOUR);
  for (let second = 0; second < arrivals.length; second += rowSeconds)
    arrivals.fill(rate(second, random), second, second + rowSeconds);
  return { startAtMs: Date.UTC(2027, 0, 4), arrivals };
}

function poisson(mean: number, random: () => number) {
  let count = 0;
  for (let time = -Math.log(random()); time < mean; time -= Math.log(random())) count += 1;
  return count;
}

const wave = (second: number) => 30 - 20 * Math.cos((second * Math.PI) / (6 * HOUR));
const noisy = demand(12, 1, (second, random) => poisson(wave(second), random));

describe('maxWait, with its defaults, keeps 99% on time', () => {
  it.each([
    ['independent arrivals', noisy, {}, 1.2],
    ['readings 5 s apart', noisy, { intervalSeconds: 5 }, 1.2],
    ['a source without work in progress', noisy, { source: 'totals' }, 1.2],
    ['a source with only a backlog', noisy, { source: 'backlog', intervalSeconds: 2 }, 2.2],
    ['fast replicas', demand(12, 60, (second) => 200 * wave(second)), { speed: 200 }, 1.2],
    ['a wait longer than the start-up', noisy, { maxWaitSeconds: 120 }, 1.15],
    ['rough minutes', demand(24, 60, (second, random) => wave(second) * (0.5 + random())), {}, 1.7],
    [
      'surges, with quick start-ups',
      demand(12, 60, (_, random) => (random() < 0.1 ? 75 : 5 + 10 * random())),
      { startupSeconds: 15 },
      4,
    ],
    ['a level that doubles', demand(12, 60, (second) => (second < 8 * HOUR ? 20 : 40)), {}, 1.2],
    ['an outage', demand(24, 60, (second) => (Math.floor(second / HOUR) === 15 ? 0 : wave(second))), {}, 1.25],
    ['batches', demand(12, 1, (second) => (second % 30 === 0 ? 900 : 0)), {}, 3.6],
  ] as const)('with %s', async (_, load, options, mostCost) => {
    const { onTime, cost } = await simulate(load, options);
    expect(onTime).toBeGreaterThanOrEqual(0.99);
    expect(cost).toBeLessThan(mostCost);
  });
});

it.each(['full', 'totals', 'backlog'] as const)(
  'goes to zero when work ends, with source detail %s',
  async (source) => {
    const { timeline, unserved } = await simulate(
      demand(2, 60, (second) => (second < HOUR ? 20 : 0)),
      { source },
    );
    expect([timeline.points.at(-1)?.replicas, unserved]).toEqual([0, 0]);
  },
);

it('decides nothing by what is still to come', async () => {
  const run = async (later: number) => {
    const { timeline } = await simulate(demand(0.25, 1, (second) => (second < 600 ? 20 : later)));
    return timeline.points.map(({ replicas }) => replicas);
  };
  const [calm, surging] = [await run(20), await run(500)];
  expect(surging.slice(0, 601)).toEqual(calm.slice(0, 601));
  expect(surging[610]).toBeGreaterThan(calm[610]!);
});

describe('a policy', () => {
  const manifest = (signal: string, more = '') =>
    Buffer.from(
      `kind: Autoscaler\nspec:\n  targetRef: {kind: Deployment, name: a}\n  maxReplicas: 7\n  ${more}\n  signals: [{name: q, redis: {address: "r:1", key: k}, ${signal}}]`,
    );

  it('sets the aim, the bounds and the rule', async () => {
    const load = demand(1, 60, () => 20);
    const strict = await simulate(load, { policy: await readPolicy(manifest('maxWait: 30s, onTimePercent: 95')) });
    expect(strict).toMatchObject({ peakReplicas: 7, model: { maxWaitSeconds: 30, onTimeShare: 0.95 } });
    const lazy = await simulate(load, { policy: await readPolicy(manifest('perReplica: 1000000')) });
    expect(lazy.peakReplicas).toBe(1);
  });

  it.each([
    [manifest('maxWait: 10'), 'spec.signals[0].maxWait'],
    [manifest('maxWait: 10s, perReplica: 5'), 'spec.signals[0]'],
    [manifest('maxWait: 10s', 'minReplicas: 9'), 'minReplicas'],
    [Buffer.from('kind: Deployment'), 'one object of kind Autoscaler'],
    [Buffer.from('a: [b'), 'not valid YAML'],
  ])('is refused with the cause: %#', async (bytes, cause) => {
    await expect(readPolicy(bytes)).rejects.toThrow(cause);
  });
});

it("keeps a trace's name and notes as text in the report", async () => {
  const html = renderHtml(await simulate(demand(0.1, 60, () => 5)), '<img src=x>', ['<script>']);
  expect(html).not.toMatch(/<img|<script|NaN|Infinity/);
  expect(html).toContain('&#60;img src=x&#62;');
});

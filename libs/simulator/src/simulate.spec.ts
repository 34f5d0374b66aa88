import { describe, expect, it } from 'vitest';
import { parseMeasure, readPolicy, renderHtml, renderJson, renderText, simulate } from './index.ts';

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

describe('maxWait, with its defaults, keeps 99% of a fluid on time', () => {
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
  ] as const)('with %s', (_, load, options, mostCost) => {
    const { onTime, cost } = simulate(load, { ...options, kind: 'fluid' });
    expect(onTime).toBeGreaterThanOrEqual(0.99);
    expect(cost).toBeLessThan(mostCost);
  });
});

describe('maxWait keeps 99% of single messages on time', () => {
  it.each([
    ['3 replicas', { speed: 1 }, 0.1, 1.6],
    ['replicas of 10 slots', { speed: 5, slots: 10 }, 1 / 3, 1.2],
    ['2-minute tasks', { speed: 1 / 120, maxWaitSeconds: 60, startupSeconds: 30 }, 1, 1.06],
    ['10-minute tasks', { speed: 1 / 600, maxWaitSeconds: 120, startupSeconds: 30 }, 1, 1.04],
    ['a slow start-up', { speed: 0.1, maxWaitSeconds: 30, startupSeconds: 240 }, 1, 1.3],
  ])('with %s', (_, options, size, mostCost) => {
    const load = demand(24, 60, (second) => size * options.speed * wave(second));
    const { onTime, cost } = simulate(load, { ...options, intervalSeconds: 5 });
    expect(onTime).toBeGreaterThanOrEqual(0.99);
    expect(cost).toBeLessThan(mostCost);
  });
});

it.each(['full', 'totals', 'backlog'] as const)('goes to zero when work ends, with source detail %s', (source) => {
  const { timeline, unserved } = simulate(
    demand(2, 60, (second) => (second < HOUR ? 20 : 0)),
    { source },
  );
  expect([timeline.points.at(-1)?.replicas, unserved]).toEqual([0, 0]);
});

it('decides nothing by what is still to come', () => {
  const run = (later: number) => {
    const { timeline } = simulate(
      demand(0.25, 1, (second) => (second < 600 ? 20 : later)),
      { kind: 'fluid' },
    );
    return timeline.points.map(({ replicas }) => replicas);
  };
  const [calm, surging] = [run(20), run(500)];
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
    const strict = simulate(load, { policy: await readPolicy(manifest('maxWait: 30s, onTimePercent: 95')) });
    expect(strict).toMatchObject({ peakReplicas: 7, model: { maxWaitSeconds: 30, onTimeShare: 0.95 } });
    const lazy = simulate(load, { policy: await readPolicy(manifest('perReplica: 1000000')) });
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

describe('what a signal is fed', () => {
  const steady = demand(2, 60, () => 20);
  const policyOf = (text: string, told: Record<string, string> = {}) =>
    readPolicy(Buffer.from(text), new Map(Object.entries(told).map(([name, what]) => [name, parseMeasure(what)])));
  const autoscaler = (...signals: string[]) =>
    `kind: Autoscaler\nmetadata: {name: a}\nspec: {targetRef: {kind: Deployment, name: a}, maxReplicas: 200, signals: [${signals.join(',')}]}`;
  const query = (text: string, perReplica: number) =>
    `{name: web, prometheus: {url: "http://p", query: "${text}"}, perReplica: ${perReplica}}`;
  const lastCount = async (text: string, told?: Record<string, string>) =>
    simulate(steady, { kind: 'fluid', policy: await policyOf(text, told) }).timeline.points.at(-1)?.replicas;

  it.each([
    ['sum(rate(http_requests_total[1m]))', 0.8],
    ["sum by (job) (increase(orders_total{shop='a'}[2m]))", 96],
  ])('is the arrival rate for %s', async (text, perReplica) => {
    expect(await lastCount(autoscaler(query(text, perReplica)))).toBe(25);
  });

  it('is asked for where the query does not tell, and then obeyed', async () => {
    const unclear = autoscaler(query('shop:load', 30));
    await expect(policyOf(unclear)).rejects.toThrow('pass --signal web=WHAT');
    expect(await lastCount(unclear, { web: 'arrivalRate*60' })).toBe(40);
  });

  it.each([
    'loki: {url: "http://loki", query: q}',
    'datadog: {query: q, apiKeySecretRef: {name: a, key: a}, appKeySecretRef: {name: a, key: b}}',
    'newRelic: {account: 1, query: q, apiKeySecretRef: {name: a, key: a}}',
  ])('is not taken for a backlog with %s', async (source) => {
    await expect(lastCount(autoscaler(`{name: web, ${source}, perReplica: 1}`))).rejects.toThrow('--signal web=WHAT');
  });

  it('differs between the signals of one policy, of which the highest counts', async () => {
    const [rate, constant] = [query('rate(a_total[1m])', 0.8), '{name: rooms, push: {name: rooms}, perReplica: 2}'];
    expect(await lastCount(autoscaler(rate, constant), { rooms: '10' })).toBe(25);
    expect(await lastCount(autoscaler(rate, constant), { rooms: '70' })).toBe(35);
  });

  it("follows a ScaledObject's trigger", async () => {
    const trigger =
      '{type: prometheus, metadata: {serverAddress: "http://p", query: "rate(a_total[1m])", threshold: "0.5"}}';
    const spec = `{scaleTargetRef: {name: a}, triggers: [${trigger}]}`;
    const text = `apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: a}\nspec: ${spec}`;
    expect(await lastCount(text)).toBe(40);
  });

  it("is the busy share for an HPA's CPU target", async () => {
    const metric = '{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}';
    const spec = `{scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, maxReplicas: 99, metrics: [${metric}]}`;
    const count = await lastCount(
      `apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: a}\nspec: ${spec}`,
    );
    expect(Math.abs(count! - 40)).toBeLessThanOrEqual(4);
  });

  it("gives each of a JobScaler's messages a Job, whose start-up is paid for", async () => {
    const job = '{spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}';
    const signal = '{name: q, redis: {address: "r:1", key: k}, perReplica: 1}';
    const policy = await policyOf(`kind: JobScaler\nspec: {maxJobs: 500, jobTemplate: ${job}, signals: [${signal}]}`);
    const { cost, waitSeconds } = simulate(
      demand(2, 60, () => 0.2),
      { policy, speed: 1 / 60, startupSeconds: 30 },
    );
    expect(cost).toBeCloseTo(1.5, 0.7);
    expect(Math.abs(waitSeconds.p50 - 32)).toBeLessThan(6);
  });

  it('is the same for two policies, and the answer names the cheaper', async () => {
    const [policy, against] = await Promise.all(
      [0.4, 0.8].map((each) => policyOf(autoscaler(query('rate(a_total[1m])', each)))),
    );
    const result = simulate(steady, { policy, against, warmUpSeconds: 1800 });
    expect(result.against?.messages).toBe(result.messages);
    expect(renderText(result)).toContain('Autoscaler a (--against) is the cheapest of those on time');
    const html = renderHtml(result, 'trace', []);
    expect(html.match(/<tr class="cheapest"><td>([^<]*)/)?.[1]).toBe('Autoscaler a (--against)');
    expect(html).toContain('Autoscaler a (--against): waits');
  });
});

it('says in every form by how much a trace was scaled, and nothing if it was not', () => {
  const forms = (scale: number) => {
    const result = simulate({ ...demand(0.1, 60, () => 5), scale });
    return [renderText(result), renderJson(result, []), renderHtml(result, 'trace', [])];
  };
  for (const text of forms(2.5)) expect(text).toContain('scaled by 2.5: its 720 arrivals became 1,800. Pass --scale 1');
  for (const text of forms(1)) expect(text).not.toContain('scaled');
});

it("keeps a trace's name and notes as text in the report", () => {
  const html = renderHtml(simulate(demand(0.1, 60, () => 5)), '<img src=x>', ['<script>']);
  expect(html).not.toMatch(/<img|<script|NaN|Infinity/);
  expect(html).toContain('&#60;img src=x&#62;');
});

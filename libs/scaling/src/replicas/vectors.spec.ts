// The test vectors of Argo Dataflow, Numaflow and actions-runner-controller, each against the policy that says the same.
// docs/policy.md lists the deliberate differences, which are marked here.
import { beforeAll, describe, expect, it } from 'vitest';
import { direction, MINUTE, policyOf, startTimeline } from '../testing/index.ts';
import { decideReplicas, prepare } from './index.ts';

const NOW_MS = Date.UTC(2027, 0, 4);
const PROMPT = { cooldownMs: 0, scaleDown: direction({ windowMs: 0, tolerance: 0 }) };

beforeAll(() => prepare({ signals: [{ formula: '1' }] }));

function once(
  fields: Parameters<typeof policyOf>[0],
  replicas: number,
  value: number | undefined,
  scaledAgoMs?: number,
) {
  const scaledAtMs = scaledAgoMs === undefined ? undefined : NOW_MS - scaledAgoMs;
  const checkpoint = { active: false, lastScaleAtMs: scaledAtMs, lastScaleUpAtMs: scaledAtMs, signals: [] };
  const readings = value === undefined ? [] : [{ signal: 'queue', value, readAtMs: NOW_MS }];
  const state = { checkpoint, highs: [], lows: [], changes: [], signals: [] };
  return decideReplicas(
    { policy: policyOf(fields), observation: { replicas, readings, reservations: [], stale: false }, state },
    NOW_MS,
  );
}

describe('Argo Dataflow', () => {
  const step = direction({ maxStep: 1, delayMs: MINUTE, windowMs: 0, tolerance: 0 });
  const signals = [{ name: 'queue', perReplica: 100, rounding: 'Down', peekAfterMs: 4 * MINUTE }];
  const stepwise = { signals, cooldownMs: 0, scaleUp: step, scaleDown: step };

  it.each([
    [0, 0, undefined, 1],
    [1, 0, undefined, 1],
    [2, 1, undefined, 2],
    [2, 1, 2 * MINUTE, 2],
    [2, 1, 0, 2], // Differs: the bounds beat the delay.
    [1, 2, undefined, 1],
    [1, 2, 2 * MINUTE, 1],
    [1, 2, 0, 2],
    [0, 1, undefined, 0],
    [0, 1, 2 * MINUTE, 0],
    [0, 1, 0, 1],
    [0, 0, 0, 0],
    [0, 0, 2 * MINUTE, 0],
  ])('with min %i, at %i, scaled %s ms ago, goes to %i', (minReplicas, from, agoMs, to) => {
    expect(once({ ...stepwise, minReplicas }, from, 0, agoMs).answer.replicas).toBe(to);
  });

  it.each([
    [0, 100, 1, 0, 0],
    [1, 100, 2, 4, 2],
    [1, 1, 2, 4, 1],
    ...[1, 1, 2, 3, 4, 4].map((to, hundreds) => [1, 4, 100, 100 * hundreds, to]),
    [0, 4, 100, 99, 0],
  ])(
    'with min %i, max %i and ratio %i, %i pending give %i',
    (...[minReplicas, maxReplicas, perReplica, pending, to]) => {
      const policy = {
        ...PROMPT,
        minReplicas,
        maxReplicas,
        signals: [{ name: 'queue', perReplica, rounding: 'Down' }],
      };
      expect(once(policy, 0, pending).answer.replicas).toBe(to);
    },
  );

  it('differs in refusing a maximum below the minimum', () => {
    expect(() => once({ minReplicas: 1, maxReplicas: 0 }, 0, 0)).toThrow(
      'policy.minReplicas: must not be above maxReplicas',
    );
  });

  it('asks again when the peek is due, rather than every minute', () => {
    expect(once(stepwise, 0, undefined, MINUTE).askAgainAtMs).toBe(NOW_MS + 3 * MINUTE);
  });

  it.each([
    [0, 0, 0],
    [1, undefined, 1],
  ])('with the expression 1, at %i, scaled %s ms ago, goes to %i', (from, agoMs, to) => {
    expect(
      once({ ...stepwise, signals: [{ name: 'one', formula: '1' }] }, from, undefined, agoMs).answer.replicas,
    ).toBe(to);
  });

  it.each([
    [-1, 0, 1, 1],
    [0, -1, 1, 1],
    [1, -1, 0, 1],
    [-1, -1, 1, 0],
    [0, -1, 1, 0],
    [1, -1, 1, 0],
  ])('has limit(%i, %i, %i, %i) of 0 at zero', (value, low, high, delta) => {
    const formula = `clamp(clamp(${value}, replicas - ${delta}, replicas + ${delta}), ${low}, ${high})`;
    const [limit] =
      once({ signals: [{ name: 'limit', role: 'Input', formula }] }, 0, undefined).answer.summary?.signals ?? [];
    expect(limit?.value).toBe(0);
  });
});

describe('Numaflow', () => {
  const partition = (kind: string, index: number) => {
    const [pending, rate] = [`p${index}`, `r${index}`];
    const byTime = `round(${pending} / ${rate} / 5 * readyReplicas)`;
    const byBuffer = `${pending} <= 3000 ? ${byTime} : round(27000 * readyReplicas / (24000 - ${pending}))`;
    return `${rate} == 0 || ${pending} == 0 ? 1 : clamp(${kind === 'source' ? byTime : byBuffer}, 1, ${pending})`;
  };

  it.each([
    ['source', 2, [0, 0], [0, 0], 1],
    ['source', 2, [250, 500, 750], [10010, 800, 1200], 16],
    ['source', 2, [450, 500, 750], [10010, 800, 1200], 9],
    ['source', 2, [450, 20, 750], [10010, 800, 1200], 16],
    ['source', 2, [450, 20, 750], [18932, 800, 1200], 17],
    ['source', 2, [800, 200, 750], [18932, 800, 24988], 13],
    ['source', 2, [800, 210, 750], [18932, 800, 24988], 13],
    ['source', 2, [800, 21, 750], [18932, 800, 24988], 15],
    ['udf', 2, [0, 0], [0, 0], 1],
    ['udf', 2, [250, 500, 750], [2789, 800, 1200], 4],
    ['udf', 2, [250, 500, 750], [2999, 800, 1200], 5],
    ['udf', 5, [250, 500, 750], [3001, 800, 1200], 6],
    ['udf', 6, [250, 500, 750], [8001, 800, 1200], 10],
    ['udf', 9, [250, 500, 750], [8001, 3882, 4002], 15],
    ['udf', 9, [250, 500, 750], [6000, 3882, 4002], 14],
    ['udf', 9, [650, 570, 790], [6000, 3882, 4002], 14],
    ['udf', 11, [650, 570, 790], [3100, 3001, 3223], 14],
    ['udf', 13, [650, 570, 790], [2998, 2998, 2998], 14],
    ['udf', 14, [650, 570, 790], [2501, 1283, 2044], 11],
  ])('a %s with %i ready, rates %j and pending %j needs %i', (...[kind, ready, rates, pending, to]) => {
    const inputs = Object.fromEntries(
      rates.flatMap((rate, index) => [[`r${index}`, rate] as const, [`p${index}`, pending[index]!] as const]),
    );
    const signals = [
      ...Object.keys(inputs).map((name) => ({ name, role: 'Input' })),
      ...rates.map((_rate, index) => ({ name: `partition${index}`, formula: partition(kind, index) })),
    ];
    expect(startTimeline(policyOf({ ...PROMPT, signals }), ready).read(inputs).replicas).toBe(to);
  });
});

describe('actions-runner-controller', () => {
  const scaleDown = direction({ windowMs: 0, tolerance: 0, delayAfterScaleUpMs: 10 * MINUTE });
  const pool = { signals: [{ name: 'queue', perReplica: 1 }], scaleDown };

  it.each([
    [2, 3, 3, 3],
    [2, 2, 3, 2],
    [2, 3, 2, 2],
    [2, 3, 1, 2],
    [1, 3, 1, 1],
    [1, 3, 3, 3],
    [0, 3, 0, 0],
    [2, 10, 5, 5],
    [2, 10, 0, 2],
  ])('with min %i and max %i, %i jobs give %i', (minReplicas, maxReplicas, jobs, to) => {
    expect(once({ ...pool, minReplicas, maxReplicas }, 1, jobs).answer.replicas).toBe(to);
  });

  it('keeps the count after scaling out', () => {
    expect(once({ ...pool, minReplicas: 2, maxReplicas: 3 }, 3, 2, 0).answer.replicas).toBe(3);
  });

  it('counts only reservations that expire after now', () => {
    const reservations = [1, 2, 3].map((replicas) => ({ replicas, expiresAtMs: NOW_MS + (replicas - 2) * 1000 }));
    expect(startTimeline(policyOf({ signals: [] }), 0, NOW_MS).observe({ reservations }).replicas).toBe(3);
  });

  it('differs in never giving more for a lower metric', () => {
    const reservations = [{ replicas: 2, expiresAtMs: NOW_MS + MINUTE }];
    const count = (queue: number) =>
      startTimeline(policyOf({ ...pool, minReplicas: 3 }))
        .read({ queue })
        .observe({ reservations }).replicas;
    expect([0, 1, 2].map(count)).toEqual([3, 3, 4]);
  });
});

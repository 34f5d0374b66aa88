import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { addTotals, arrivalsOf, clip, gapsIn, inOrder, savingsOf, thin, totalsOf, type Sample } from './index.ts';

const HOUR = 3_600_000;
const flat = (value: number) => ({ mean: value, min: value, max: value });

function sample(startAtMs: number, endAtMs: number, count: number, more: Partial<Sample> = {}): Sample {
  return { startAtMs, endAtMs, current: flat(count), signals: [], passive: false, max: 10, ...more };
}

const spans = fc.record({
  gap: fc.constantFrom(0, 0, 0, 700),
  length: fc.integer({ min: 1, max: 9000 }),
  count: fc.nat(9),
  cpu: fc.constantFrom(1, 1, 2),
});
const pasts = fc.array(spans, { minLength: 1, maxLength: 40 }).map((list) => {
  let atMs = 0;
  return list.map(({ gap, length, count, cpu }) =>
    sample((atMs += gap), (atMs += length), count, { requests: { cpu, memory: 0, gpu: 0 } }),
  );
});
const ALL = { startAtMs: 0, endAtMs: 400_000 };
const holds = (property: (past: Sample[]) => void) =>
  fc.assert(
    fc.property(pasts, (past) => void property(past)),
    { seed: 1, numRuns: 200 },
  );

function expectSameTotals(a: ReturnType<typeof totalsOf>, b: ReturnType<typeof totalsOf>) {
  const figures = ({ peak, used, ofOne, atMax }: typeof a) => [peak, ...used, ...ofOne, ...atMax];
  expect(figures(a)).toEqual(figures(b).map((figure) => expect.closeTo(figure, 9)));
}

it('thinning for the store keeps every gap, the peak and every sum', () =>
  holds((past) => {
    const thinned = thin(inOrder(past), 5000, 'storing');
    expect(gapsIn(thinned, ALL)).toEqual(gapsIn(past, ALL));
    expectSameTotals(totalsOf(thinned), totalsOf(past));
  }));

it('thinning for a chart leaves two samples a step at most, and each peak within its own step', () =>
  holds((past) => {
    const thinned = thin(inOrder(past), 20_000, 'showing');
    for (let startAtMs = 0; startAtMs < ALL.endAtMs; startAtMs += 20_000) {
      const step = { startAtMs, endAtMs: startAtMs + 20_000 };
      expect(clip(thinned, step).length).toBeLessThanOrEqual(2);
      expect(totalsOf(clip(thinned, step)).peak).toBe(totalsOf(clip(past, step)).peak);
    }
  }));

it('counts no moment twice, whatever is sent again and in whatever order', () =>
  holds((past) => expect(inOrder([...past.toReversed(), ...past.slice(1)])).toEqual(inOrder(past))));

it('has totals that add up across any cut', () =>
  holds((past) => {
    const parts = [
      { ...ALL, endAtMs: 33_333 },
      { ...ALL, startAtMs: 33_333 },
    ].map((part) => totalsOf(clip(past, part)));
    expectSameTotals(addTotals(parts[0]!, parts[1]!), totalsOf(past));
  }));

it('weighs savings by requests, and leaves out gaps and dry runs', () => {
  const requests = { cpu: 0.5, memory: 2 ** 31, gpu: 1 };
  const totals = totalsOf([
    sample(0, HOUR, 4, { requests }),
    sample(HOUR, 4 * HOUR, 0, { requests }),
    sample(9 * HOUR, 10 * HOUR, 8, { requests, passive: true }),
  ]);
  expect(savingsOf(totals, 'Peak', 'replicaHours')).toEqual({
    recordedMs: 4 * HOUR,
    peak: 4,
    used: { replicaHours: 4, nodeHours: 0, cpuHours: 2, memoryGibHours: 8, gpuHours: 4 },
    baseline: { replicaHours: 16, nodeHours: 0, cpuHours: 8, memoryGibHours: 32, gpuHours: 16 },
  });
  expect(savingsOf(totals, 'Max', 'nodeHours').baseline).toMatchObject({ replicaHours: 0, nodeHours: 40 });
});

it.each([
  // The total begins again in the third step, and the fourth is a gap.
  { measures: 'backlog', values: [1, 1, 1, null, 1], totals: [100, 130, 5, null, 900], counts: [0, 30, 5, 0] },
  { measures: 'rate', values: [2, 0, 3], totals: [], counts: [20, 0, 30] },
  // Two replicas serve 10 in each step while there is work.
  { measures: 'backlog', values: [0, 50, 40, 45], totals: [], counts: [0, 60, 0, 15] },
] as const)('finds the arrivals in $values with the totals $totals', ({ measures, values, totals, counts }) => {
  const past = values.flatMap((value, step) => {
    const signals = [
      { name: 'queue', value: flat(value ?? 0), failed: false, arrivalsTotal: totals[step] ?? undefined },
    ];
    return value === null ? [] : sample(step * 10_000, (step + 1) * 10_000, 2, { signals });
  });
  expect([...arrivalsOf(past, { signal: 'queue', stepMs: 10_000, measures, speed: 0.5 }).counts.values()]).toEqual(
    counts,
  );
});

it('spreads the arrivals of a thinned minute over its steps, but not a burst over the quiet time after it', () => {
  const past = [
    [0, 20_000, 100],
    [20_000, 80_000, 700],
    [80_000, 160_000, 790],
  ].map(([from, to, arrivalsTotal]) =>
    sample(from!, to!, 2, { signals: [{ name: 'queue', value: flat(0), failed: false, arrivalsTotal }] }),
  );
  const { counts } = arrivalsOf(past, { signal: 'queue', stepMs: 20_000, measures: 'backlog', speed: 1 });
  expect([...counts.values()]).toEqual([0, 200, 200, 200, 90, 0, 0, 0]);
});

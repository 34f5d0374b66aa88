import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { proposeForMaxWait, type MaxWaitMemory } from './index.ts';
import { START_AT_MS } from './testing/timeline.ts';

const amount = fc.oneof(fc.nat(20), fc.nat(100_000), fc.constantFrom(0.25, 1e15, Number.MAX_VALUE));
const optional = fc.option(fc.oneof(amount, fc.constantFrom(NaN, Infinity, -1)), { nil: undefined });
const steps = fc.array(
  fc.record({
    afterMs: fc.constantFrom(-100_000, 0, 1, 30, 1000, 5000, 60_000, 1_500_000, 400 * 86_400_000),
    counts: fc.record({ value: amount, inProgress: optional, arrivalsTotal: optional, completionsTotal: optional }),
    replicas: fc.nat(30),
    readyReplicas: fc.nat(30),
    restart: fc.nat(20).map((draw) => draw === 1),
  }),
  { minLength: 20, maxLength: 80 },
);
const rules = fc.record({
  maxWaitMs: fc.constantFrom(1, 10_000, 86_400_000),
  onTimeShare: fc.constantFrom(undefined, 0.5, 0.9999),
  speedHint: fc.constantFrom(undefined, 1e-6, 1, 1e9),
  startupHintMs: fc.constantFrom(undefined, 0, 60_000, 1e10),
});

/** Freezes as it goes, so that a later change to any of it throws. */
function numbersIn(value: unknown): number[] {
  if (typeof value === 'number') return [value];
  return typeof value === 'object' && value ? Object.values(Object.freeze(value)).flatMap(numbersIn) : [];
}

it('stays finite, small and pure, and serves any backlog, whatever it is fed', async () => {
  const property = fc.property(rules, steps, (rule, timeline) => {
    let memory: MaxWaitMemory = {};
    let nowMs = START_AT_MS;
    for (const { afterMs, counts, restart, ...workload } of timeline) {
      nowMs += afterMs;
      const observation = { reading: { signal: 'queue', readAtMs: nowMs, ...counts }, ...workload, maxReplicas: 100 };
      const proposal = proposeForMaxWait(
        rule,
        observation,
        restart ? { checkpoint: memory.checkpoint } : memory,
        nowMs,
      );
      const numbers = numbersIn(proposal);
      expect(numbers.filter((number) => !Number.isFinite(number))).toEqual([]);
      expect(numbers.length).toBeLessThan(450);
      expect(Number.isInteger(proposal.replicas) && proposal.replicas >= Math.sign(counts.value)).toBe(true);
      expect(proposal.askAgainAtMs ?? Infinity).toBeGreaterThan(nowMs);
      memory = proposal;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

it('ignores what is unsound in a checkpoint that was edited by hand', () => {
  const cycle = { profile: 'not a profile', record: { agreement: NaN, weight: -1 } };
  const checkpoint = { savedAtMs: NaN, speed: -3, startupMs: Infinity, daily: cycle, weekly: cycle };
  const reading = { signal: 'queue', readAtMs: START_AT_MS, value: 100 };
  const observation = { reading, replicas: 0, readyReplicas: 0, maxReplicas: 100 };
  const proposal = proposeForMaxWait({ maxWaitMs: 10_000 }, observation, { checkpoint }, START_AT_MS);
  expect(proposal.replicas).toBe(4);
  expect(numbersIn(proposal).every(Number.isFinite)).toBe(true);
});

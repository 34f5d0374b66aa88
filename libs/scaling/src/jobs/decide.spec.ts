import type { Plain } from '@tideline/contracts';
import type { JobObservation, JobPolicy } from '@tideline/contracts/jobs';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decideJobs, prepare } from './index.ts';

const NOW_MS = Date.UTC(2027, 0, 4);

type Fields = Partial<Plain<JobPolicy>>;
type Seen = Partial<Plain<JobObservation>>;

function decide(fields: Fields, values: (number | undefined)[], seen: Seen = {}, nowMs = NOW_MS) {
  const policy = { maxJobs: 10, signals: [{ name: 's0' }], schedules: [], ...fields };
  const readings = values.map((value, index) => ({ signal: `s${index}`, value, readAtMs: nowMs - 1000 }));
  return decideJobs(
    { policy, observation: { unfinished: 0, pending: 0, progress: [], stale: false, readings, ...seen } },
    nowMs,
  );
}

const created = (...question: Parameters<typeof decide>) => decide(...question).answer.create;

describe("KEDA's strategies", () => {
  const custom = { deduct: 'Custom', custom: { jobs: 1, unfinishedShare: 0.5 } };

  // KEDA's custom gives 1 in the third row, a second Job for a slow pod, and 4 in the last, past the maximum.
  it.each([
    [3, 0, 0, [3, 2, 3]],
    [3, 3, 0, [0, 1, 3]],
    [3, 3, 3, [0, 0, 0]],
    [8, 5, 2, [3, 5, 5]],
    [50, 10, 0, [0, 0, 0]],
  ])(
    '%i waiting, %i unfinished and %i pending give %j for default, custom and accurate',
    (value, unfinished, pending, counts) => {
      const strategies = [{ deduct: 'Unfinished' }, custom, { deduct: 'Pending' }];
      expect(strategies.map((strategy) => created(strategy, [value], { unfinished, pending }))).toEqual(counts);
    },
  );

  it('are chosen by what the signal includes, unless one is named', () => {
    const count = (includesWorkInProgress: boolean) =>
      created({ signals: [{ name: 's0', includesWorkInProgress }] }, [3], { unfinished: 3 });
    expect([true, false].map(count)).toEqual([0, 3]);
  });
});

describe('Jobs that keep failing', () => {
  const after = (rounds: number, agoMs: number) =>
    decide({ minJobs: 1 }, [2], { failures: { rounds, failedAtMs: NOW_MS - agoMs } });

  it.each([
    [2, 5000],
    [3, 10_000],
    [2000, 300_000],
  ])('are replaced, after %i rounds, in %i ms', (rounds, waitMs) => {
    expect(after(rounds, waitMs - 1)).toMatchObject({
      answer: { create: 0, summary: { limited: { holds: true, reason: 'BackingOff' } } },
      askAgainAtMs: NOW_MS + 1,
    });
    expect(after(rounds, waitMs).answer.create).toBe(3);
  });

  it('are replaced at once the first time', () => {
    expect(after(1, 0).answer.create).toBe(3);
  });
});

describe('several signals', () => {
  const signals = [{ name: 's0', perReplica: 100 }, { name: 's1' }, { name: 's2' }];

  it.each([
    ['Max', 10, 10],
    ['Min', 2, 0],
    ['Average', 6, 0],
    ['Sum', 12, 12],
  ])('%s of the active ones is %i, and %i if one is unknown', (combine, known, unknown) => {
    expect([0, undefined].map((third) => created({ signals, combine, maxJobs: 50 }, [150, 10, third]))).toEqual([
      known,
      unknown,
    ]);
  });

  it('may be a ceiling, or feed a formula', async () => {
    const policy = {
      signals: [
        { name: 's0', role: 'Input' },
        { name: 's1', role: 'Ceiling' },
        { name: 'f', formula: 's0 * 2' },
      ],
    };
    await prepare(policy);
    expect([9, 5].map((room) => created(policy, [3, room], { unfinished: 1 }))).toEqual([6, 4]);
  });
});

describe('a reading that is older than a change', () => {
  const progress = (agoMs: number, started: number, finished: number) => [
    { seenAtMs: NOW_MS - agoMs, started, finished },
  ];

  it('does not replace a Job that has finished its work since', () => {
    const verdict = decide({ deduct: 'Unfinished' }, [3], { unfinished: 2, progress: progress(500, 0, 1) });
    expect([verdict.answer.create, verdict.askAgainAtMs]).toEqual([0, NOW_MS + 4000]);
    expect(created({ deduct: 'Unfinished' }, [3], { unfinished: 2, progress: progress(1500, 0, 1) })).toBe(1);
  });

  it('gives a Job that has just started time to take its work', () => {
    expect([5000, 7000].map((agoMs) => created({}, [3], { unfinished: 3, progress: progress(agoMs, 3, 0) }))).toEqual([
      0, 3,
    ]);
  });
});

describe('the bounds', () => {
  it('keep warm Jobs on top of demand, even while the signal is unknown', () => {
    const warm = { minJobs: 2, deduct: 'Unfinished' };
    expect([created(warm, [undefined]), created(warm, [3]), created(warm, [3], { unfinished: 4 })]).toEqual([2, 5, 1]);
    expect(created({ minJobs: 2 }, [2], { unfinished: 4, pending: 2 })).toBe(0);
  });

  it('follow schedules, on time', () => {
    const schedules = [{ max: 2, dates: { startAtMs: NOW_MS, endAtMs: NOW_MS + 100 } }];
    expect(decide({ schedules }, [9])).toMatchObject({
      answer: { create: 2, summary: { limited: { holds: true } } },
      askAgainAtMs: NOW_MS + 100,
    });
  });

  it('give way to a pause, a dry run and a stale view', () => {
    expect([created({ minJobs: 1, paused: true }, [3]), created({}, [3], { stale: true })]).toEqual([0, 0]);
    expect(decide({ dryRun: true }, [3]).answer).toMatchObject({ create: 0, summary: { wantedJobs: 3 } });
  });
});

it.each([
  [{ maxJobs: undefined }, {}, 'policy.maxJobs'],
  [{ minJobs: 11 }, {}, 'policy.minJobs'],
  [{ signals: [{ name: 's0', targetValue: 1 }] }, {}, 'policy.signals[0].targetValue'],
  [{}, { pending: 1 }, 'observation.pending'],
])('refuses %j with %j, naming %s', (fields, seen, field) => {
  expect(() => decide(fields, [], seen)).toThrow(`${field}: `);
});

it('never passes the maximum, and creates nothing more while its Jobs are pending', async () => {
  const value = fc.oneof(fc.nat(40), fc.constantFrom(undefined, NaN, Infinity, -1, 1e300));
  const policy = fc.record({
    minJobs: fc.nat(4),
    maxJobs: fc.integer({ min: 4, max: 30 }),
    combine: fc.constantFrom('Max', 'Min', 'Average', 'Sum'),
    deduct: fc.constantFrom(undefined, 'Unfinished', 'Pending'),
    signals: fc.constant([
      { name: 's0', includesWorkInProgress: true },
      { name: 's1', perReplica: 2.5 },
    ]),
  });
  await fc.assert(
    fc.property(policy, fc.tuple(value, value), fc.nat(20), fc.nat(20), (fields, values, running, pending) => {
      const first = created(fields, values, { unfinished: running + pending, pending });
      expect(Number.isInteger(first) && first >= 0 && first <= Math.max(0, fields.maxJobs - running - pending)).toBe(
        true,
      );
      expect(created(fields, values, { unfinished: running + pending + first, pending: pending + first })).toBe(0);
    }),
    { seed: 20_270_104, numRuns: 2000 },
  );
});

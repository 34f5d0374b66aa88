import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  anyPolicy,
  anyStory,
  brokenInput,
  SIGNAL_NAMES,
  soundInput,
  START_MS,
  type Happening,
} from '../testing/arbitraries.ts';
import { direction, MINUTE, startTimeline, type Timeline } from '../testing/index.ts';
import { decideReplicas, objectionTo } from './index.ts';

type Policy = Timeline['policy'];

const SEEDED = { seed: 20_270_104, numRuns: 400 };

function happen(timeline: Timeline, event: Happening) {
  if ('wait' in event) return timeline.wait(event.wait);
  if ('read' in event) return timeline.read(event.read);
  if ('scaleByHand' in event) return timeline.observe({ replicas: event.scaleByHand });
  if ('stale' in event) return timeline.observe(event);
  if ('restart' in event) return timeline.restart();
  const { replicas, forMs } = event.reserve;
  return timeline.observe({ reservations: [{ replicas, expiresAtMs: timeline.nowMs + forMs }] });
}

function play(policy: Policy, story: Happening[], afterEach: (timeline: Timeline) => void = () => undefined) {
  const timeline = startTimeline(policy, 3, START_MS).read({ a: 10, b: 10 });
  for (const event of story) afterEach(happen(timeline, event));
  return timeline;
}

/** Worked out from the policy alone, without the code under test. */
function boundsOf(policy: Policy, nowMs: number) {
  const open = policy.schedules.filter(({ dates }) => dates!.startAtMs <= nowMs && nowMs < dates!.endAtMs);
  const max = open.find((one) => one.max !== undefined)?.max ?? policy.maxReplicas!;
  const scheduled = open.find((one) => one.min !== undefined)?.min;
  const min = Math.min(max, scheduled ?? policy.minReplicas!);
  return { max, min, lowest: Math.min(max, scheduled ?? policy.idleReplicas ?? min) };
}

function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

describe('over random policies and timelines', () => {
  it('nothing shrinks on a broken reading or a stale view, but for the bounds', async () => {
    const broken = fc.oneof(brokenInput, fc.constant('stale view' as const));
    await fc.assert(
      fc.property(anyPolicy, anyStory, broken, soundInput, (random, story, first, second) => {
        fc.pre(random.signals.length > 0);
        const signals = random.signals.map((signal) => ({ ...signal, cacheForMs: undefined }));
        const timeline = play({ ...random, signals, fallback: undefined, pause: undefined, schedules: [] }, story);
        const name = signals[0]!.name;
        if (first === 'stale view') timeline.observe({ stale: true });
        else timeline.read({ [name]: first });
        let highest = timeline.replicas;
        for (const other of SIGNAL_NAMES.filter((one) => one !== name)) timeline.read({ [other]: second });
        for (let minute = 0; minute < 7; minute++) {
          expect(timeline.replicas).toBeGreaterThanOrEqual(highest);
          highest = timeline.replicas;
          timeline.wait(MINUTE);
        }
      }),
      SEEDED,
    );
  });

  it('the bounds hold at every moment, unless a pause overrides them', async () => {
    await fc.assert(
      fc.property(anyPolicy, anyStory, (policy, story) => {
        play({ ...policy, pause: undefined }, story, ({ replicas, nowMs, summary }) => {
          const { min, max, lowest } = boundsOf(policy, nowMs);
          expect(
            Number.isInteger(replicas) && replicas <= max && replicas >= (summary.active?.holds ? min : lowest),
          ).toBe(true);
        });
      }),
      SEEDED,
    );
  });

  it('every change passes the check that the actuator makes, and the question is left untouched', async () => {
    await fc.assert(
      fc.property(anyPolicy, anyStory, fc.nat(80), (policy, story, from) => {
        const timeline = play(policy, story);
        const { observation, state } = timeline.question();
        const question = deepFreeze(
          structuredClone({ policy, state, observation: { ...observation!, replicas: from } }),
        );
        const to = decideReplicas(question, timeline.nowMs).answer.replicas;
        expect(to === from ? undefined : objectionTo(policy, { from, to }, timeline.nowMs)).toBeUndefined();
      }),
      SEEDED,
    );
  });

  it('after a restart nothing shrinks for a full window', async () => {
    await fc.assert(
      fc.property(anyPolicy, anyStory, soundInput, (random, story, input) => {
        const signals = random.signals.filter(({ role }) => role !== 'Ceiling');
        const scaleDown = direction({ ...random.scaleDown, windowMs: 3 * MINUTE });
        const timeline = play({ ...random, signals, scaleDown, schedules: [] }, story);
        const [before, changes] = [timeline.replicas, timeline.changes.length];
        timeline
          .restart()
          .read({ a: input, b: 0 })
          .wait(3 * MINUTE - 1);
        expect(timeline.changes.slice(changes).filter(([, count]) => count < before)).toEqual([]);
      }),
      SEEDED,
    );
  });

  it('a restart changes neither the count nor the checkpoint of a steady workload', async () => {
    await fc.assert(
      fc.property(anyPolicy, anyStory, soundInput, (random, story, input) => {
        const signals = random.signals.map(({ name, activationThreshold }) => ({
          name,
          activationThreshold,
          perReplica: 5,
        }));
        const timeline = play({ ...random, signals }, story)
          .observe({ stale: false })
          .read({ a: input, b: 0 })
          .wait(240 * MINUTE);
        const before = [timeline.changes.length, timeline.state?.checkpoint];
        timeline.restart().wait(10 * MINUTE);
        expect([timeline.changes.length, timeline.state?.checkpoint]).toEqual(before);
      }),
      { ...SEEDED, numRuns: 150 },
    );
  });

  it('values within their leeway get the same answer', async () => {
    const essence = ({ answer: { replicas, state, summary }, askAgainAtMs }: ReturnType<typeof decideReplicas>) => {
      const signals = summary?.signals.map(({ proposal, active, health }) => [proposal, active, health]);
      return [replicas, state, signals, summary?.wantedReplicas, summary?.active, summary?.limited, askAgainAtMs];
    };
    let tried = 0;
    await fc.assert(
      fc.property(anyPolicy, anyStory, (policy, story) => {
        play(policy, story, (timeline) => {
          const [asked, { nowMs }] = [timeline.question(), timeline];
          const { leeway, state } = decideReplicas(asked, nowMs).answer;
          const question = { ...asked, state };
          for (const share of leeway ? [1e-6, 0.3, 0.7, 1 - 1e-6] : []) {
            const readings = asked.observation!.readings.map((reading) => {
              const range = leeway?.signals.find(({ signal }) => signal === reading.signal);
              const moves = range && reading.value !== undefined;
              return moves ? { ...reading, value: range.above + share * (range.below - range.above) } : reading;
            });
            const moved = { ...question, observation: { ...asked.observation!, readings } };
            expect(essence(decideReplicas(moved, nowMs))).toEqual(essence(decideReplicas(question, nowMs)));
            tried++;
          }
        });
      }),
      SEEDED,
    );
    expect(tried).toBeGreaterThan(1000);
  });

  it('an answer stands for as long as it says, while the readings repeat', async () => {
    const essence = ({ answer: { replicas, summary } }: ReturnType<typeof decideReplicas>) => {
      const { wantedReplicas, active, limited, signals } = summary!;
      return [replicas, wantedReplicas, active, limited, signals];
    };
    let tried = 0;
    await fc.assert(
      fc.property(anyPolicy, anyStory, (policy, story) => {
        play(policy, story, (timeline) => {
          const [asked, { nowMs }] = [timeline.question(), timeline];
          const verdict = decideReplicas(asked, nowMs);
          const { standsUntilAtMs, state } = verdict.answer;
          for (const readAtMs of standsUntilAtMs ? [(nowMs + standsUntilAtMs) / 2, standsUntilAtMs - 0.5] : []) {
            const readings = asked.observation!.readings.map((reading) => ({ ...reading, readAtMs }));
            const repeated = { ...asked, state, observation: { ...asked.observation!, readings } };
            expect(essence(decideReplicas(repeated, readAtMs))).toEqual(essence(verdict));
            tried++;
          }
        });
      }),
      SEEDED,
    );
    expect(tried).toBeGreaterThan(500);
  });

  it('the answer never changes before the deadline that came with it', async () => {
    const outlook = ({ answer: { replicas, summary } }: ReturnType<typeof decideReplicas>) =>
      JSON.stringify([replicas, summary?.active, summary?.fallback, summary?.signals.map(({ health }) => health)]);
    await fc.assert(
      fc.property(anyPolicy, anyStory, (policy, story) => {
        play(policy, story, (timeline) => {
          const { nowMs } = timeline.read({});
          const question = timeline.question();
          const verdict = decideReplicas(question, nowMs);
          const deadlineMs = verdict.askAgainAtMs ?? nowMs + 1000 * MINUTE;
          expect(deadlineMs).toBeGreaterThan(nowMs);
          for (const laterMs of [(nowMs + deadlineMs) / 2, deadlineMs - 0.5]) {
            expect(outlook(decideReplicas({ ...question, state: verdict.answer.state }, laterMs))).toBe(
              outlook(verdict),
            );
          }
        });
      }),
      SEEDED,
    );
  });
});

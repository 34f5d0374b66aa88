import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { placeOf, type Stage } from '../pipelines/index.ts';
import { conditionOf } from '../status.ts';
import { direction, MINUTE, policyOf, SECOND, startTimeline } from '../testing/index.ts';
import { decideReplicas } from './decide.ts';

const STARTUP_SECONDS = 30;
const SLOTS = 10;
// How long an item takes at each stage.
const SECONDS = [1, 2, 0.5, 1];

/** Four stages in seconds of fluid work. The first follows its arrival rate, and the others their backlogs. */
function runChain(linked: boolean, seconds: number, arrivals: (second: number) => number) {
  const stages = SECONDS.map((_, index) => ({
    timeline: startTimeline(policyOf({ maxReplicas: 1000, signals: [{ name: 'queue', perReplica: SLOTS }] })),
    ...{ name: String(index), waiting: 0, inProgress: 0, peak: 0 },
  }));
  const stage = (name: string): Stage => {
    const { replicas, summary } = stages[Number(name)]!.timeline;
    const upstream = linked && name !== '0' ? [{ name: String(Number(name) - 1) }] : [];
    return {
      name,
      upstream,
      replicas,
      minReplicas: 0,
      perReplica: SLOTS,
      isWorker: false,
      conditions: [conditionOf('Active', summary.active)],
    };
  };
  function pipelineOf(index: number) {
    const { pipeline } = placeOf(stage(String(index)), { stage, downstream: () => [] });
    for (const before of pipeline?.upstream ?? []) before.inProgress = stages[index - 1]?.inProgress;
    return pipeline;
  }
  let firstResult: number | undefined;
  for (let second = 0; second < seconds; second++) {
    let flow = arrivals(second);
    for (const [index, one] of stages.entries()) {
      const { timeline } = one;
      const ready = Math.min(
        timeline.replicas,
        timeline.changes.findLast(([at]) => at + STARTUP_SECONDS <= second)?.[1] ?? 0,
      );
      const done = Math.min(one.waiting + flow, (ready * SLOTS) / SECONDS[index]!);
      [one.waiting, one.inProgress, flow] = [one.waiting + flow - done, done * SECONDS[index]!, done];
      one.peak = Math.max(one.peak, timeline.replicas);
      if (second % 5 === 0) {
        const pipeline = pipelineOf(index);
        const value = index === 0 ? 1.25 * arrivals(second) : one.waiting + one.inProgress;
        timeline.observe({ pipeline, readyReplicas: ready }).read({ queue: { value, inProgress: one.inProgress } });
      }
      timeline.wait(SECOND);
    }
    if (flow > 0) firstResult ??= second;
  }
  return { firstResult, stages };
}

it('gives the first result after one start-up instead of four', () => {
  expect(runChain(true, 150, () => 4).firstResult).toBe(STARTUP_SECONDS);
  expect(runChain(false, 150, () => 4).firstResult).toBe(4 * STARTUP_SECONDS);
});

it('follows a tenfold jump in one change by the ratios that it learned, where stages alone overshoot', () => {
  const jumpAt = 900;
  const load = (second: number) => (second < jumpAt ? 4 : 40);
  const { stages } = runChain(true, 1500, load);
  const after = stages.map(({ timeline }) => timeline.changes.filter(([at]) => at >= jumpAt));
  // The first stage keeps a quarter to spare, and a ratio may be a fifth off.
  const enough = (needed: number) => expect.toSatisfy((count: number) => count >= needed && count <= 1.5 * needed);
  expect(after).toEqual([4, 8, 2, 4].map((needed) => [[jumpAt, enough(needed)]]));
  expect(runChain(false, 1100, load).stages.at(-1)?.peak).toBeGreaterThan(100);
});

const amount = fc.double({ min: 0, max: 50, noNaN: true });
const upstream = fc.record({
  name: fc.constantFrom('a', 'b'),
  ...{ replicas: fc.nat(200), active: fc.boolean(), aboveMinimum: fc.boolean(), cooling: fc.boolean() },
  ratio: fc.option(amount, { nil: undefined }),
  inProgress: fc.option(amount, { nil: undefined }),
  perReplica: fc.option(fc.integer({ min: 1, max: 20 }), { nil: undefined }),
});

it('never asks for less than the stage would alone, nor for more than its maximum, whatever is upstream', async () => {
  const step = fc.record({ queue: fc.nat(600), upstream: fc.array(upstream, { maxLength: 3 }), minutes: fc.nat(7) });
  await fc.assert(
    fc.property(fc.array(step, { minLength: 1, maxLength: 5 }), (steps) => {
      const timeline = startTimeline(policyOf());
      for (const { queue, upstream: before, minutes } of steps) {
        const activeStage = before.find(({ active }) => active)?.name;
        timeline
          .observe({ pipeline: { upstream: before, activeStage } })
          .read({ queue })
          .wait(minutes * MINUTE);
        const question = timeline.question();
        const alone = { ...question, observation: { ...question.observation!, pipeline: undefined } };
        const [linked, own] = [question, alone].map((one) => decideReplicas(one, timeline.nowMs).answer.replicas);
        expect(linked).toBeGreaterThanOrEqual(own!);
        expect(linked).toBeLessThanOrEqual(100);
      }
    }),
    { seed: 19, numRuns: 100 },
  );
});

it.each([0, 40])('wakes with an earlier stage at once, while a scale-up window holds back a queue of %i', (queue) => {
  const timeline = startTimeline(policyOf({ scaleUp: direction({ windowMs: MINUTE }) })).read({ queue: 0 });
  timeline.observe({ pipeline: { upstream: [], activeStage: 'resize' } }).read({ queue });
  expect(timeline.wait(MINUTE - SECOND).changes).toEqual([[0, 1]]);
  expect(timeline.summary.reason).toBe(queue ? 'StabilizationWindow' : 'UpstreamActive');
  expect(timeline.wait(SECOND).replicas).toBe(queue ? 8 : 1);
});

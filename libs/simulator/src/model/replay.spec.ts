import { expect, it } from 'vitest';
import { sweepHpa } from './hpa-sweep.ts';
import { DEFAULT_MODEL } from './queue-model.ts';
import { replay } from './replay.ts';
import { createSimulatedSource } from './simulated-source.ts';

const demand = (seconds: number, rate: (second: number) => number) => ({
  startAtMs: 0,
  arrivals: Float64Array.from({ length: seconds }, (_, second) => rate(second)),
});

it('charges for starting replicas, and serves the oldest first', () => {
  // Two replicas serve from 60 s. The message of second n is served in second 60 + n / 2, so 99 are late.
  const outcome = replay(
    demand(1000, () => 1),
    DEFAULT_MODEL,
    () => 2,
  );
  expect(outcome).toMatchObject({ cost: 2, onTime: 0.901, changes: 1, unserved: 0, waitSeconds: { p50: 0, max: 60 } });
});

it('removes starting replicas before ready ones', () => {
  const ready: number[] = [];
  const counts = ({ second }: { second: number }) => (second >= 70 && second < 100 ? 9 : 3);
  replay(
    demand(200, () => 0),
    DEFAULT_MODEL,
    counts,
    (view) => ready.push(view.readyReplicas),
  );
  expect(new Set(ready.slice(60))).toEqual(new Set([3]));
});

it('counts messages that are never served as late', () => {
  expect(
    replay(
      demand(100, () => 1),
      DEFAULT_MODEL,
      () => 0,
    ),
  ).toMatchObject({ onTime: expect.closeTo(0.1) as number, unserved: 100 });
});

it('reports whole messages, each in progress for one service time', () => {
  const count = createSimulatedSource('full', 0.25);
  const readings = Array.from({ length: 21 }, (_, second) =>
    count({ second, arrived: second * 2.52, served: second * 2, replicas: 8, readyReplicas: 8 }),
  );
  expect(readings.at(-1)).toEqual({ value: 18, inProgress: 8, arrivalsTotal: 50, completionsTotal: 32 });
});

it('picks the cheapest HPA that keeps the share, and finds none on backlog when pods start too slowly', () => {
  const waves = demand(86_400, (second) => 30 + 20 * Math.sin(second / 600));
  const { best, trials } = sweepHpa(waves, DEFAULT_MODEL, { metric: 'arrivalRate', onTimeShare: 0.99 });
  expect(best?.cost).toBe(Math.min(...trials.filter(({ onTime }) => onTime >= 0.99).map(({ cost }) => cost)));
  expect(trials.some(({ cost }) => cost < best!.cost)).toBe(true);
  expect(sweepHpa(waves, DEFAULT_MODEL, { metric: 'backlog', onTimeShare: 0.99 }).best).toBeNull();
});

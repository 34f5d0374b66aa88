import { describe, expect, it } from 'vitest';
import { direction, MINUTE, policyOf, startTimeline } from '../testing/index.ts';

const start = (policy: Parameters<typeof policyOf>[0], replicas = 0) => startTimeline(policyOf(policy), replicas);
const PROMPT = { cooldownMs: 0, scaleDown: direction({ windowMs: 0 }) };

describe('reservations', () => {
  const reserve = (timeline: ReturnType<typeof start>, ...lives: [replicas: number, forMs: number][]) =>
    timeline.observe({
      reservations: lives.map(([replicas, forMs]) => ({ replicas, expiresAtMs: timeline.nowMs + forMs })),
    });

  it('add to the signals, and stop counting on time whatever the tolerance', () => {
    const timeline = reserve(start(PROMPT).read({ queue: 250 }), [2, MINUTE], [1, 2 * MINUTE]);
    expect(timeline.wait(5 * MINUTE).changes).toEqual([
      [0, 50],
      [0, 53],
      [60, 51],
      [120, 50],
    ]);
  });

  it('are not mistaken for demand while a window keeps their replicas', () => {
    const timeline = reserve(start({}).read({ queue: 250 }), [2, MINUTE]);
    expect(timeline.wait(10 * MINUTE).changes).toEqual([
      [0, 50],
      [0, 52],
      [360, 50],
    ]);
  });

  it.each([
    ['a busy share', { signals: [{ name: 'queue', busyShare: {} }] }, 6],
    ['a value on target', { signals: [{ name: 'queue', targetValue: 6 }] }, 6],
    ['a failed signal', {}, 'error' as const],
    ['a fallback to the current count', { fallback: { behavior: 'Current' } }, 'error' as const],
  ])('are added only once to %s', (_name, policy, queue) => {
    const timeline = reserve(start({ ...PROMPT, ...policy }, 10).read({ queue }), [3, 60 * MINUTE]);
    expect(
      timeline
        .wait(5 * MINUTE)
        .restart()
        .wait(5 * MINUTE).changes,
    ).toEqual([[0, 13]]);
  });

  it('wake a workload that has no signals, on top of its minimum', () => {
    expect(reserve(start({ ...PROMPT, signals: [] }), [2, MINUTE]).wait(MINUTE).changes).toEqual([
      [0, 2],
      [60, 0],
    ]);
    expect(reserve(start({ ...PROMPT, signals: [], minReplicas: 3 }), [2, MINUTE]).replicas).toBe(5);
  });
});

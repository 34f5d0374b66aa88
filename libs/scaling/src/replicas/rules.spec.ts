import type { Plain } from '@tideline/contracts';
import type { SignalPolicy } from '@tideline/contracts/policy';
import { describe, expect, it } from 'vitest';
import { direction, MINUTE, policyOf, SECOND, startTimeline, type Input } from '../testing/index.ts';

type Rule = Omit<Plain<SignalPolicy>, 'name'>;

const PROMPT = { cooldownMs: 0, scaleDown: direction({ windowMs: 0 }) };
const LIKE_HPA = { ...PROMPT, minReplicas: 1, scaleUp: direction({ tolerance: 0.1 }) };

const follow = (rule: Rule, replicas: number, input: Input, policy = {}) =>
  startTimeline(
    policyOf({ ...PROMPT, maxReplicas: 1000, signals: [{ name: 's', ...rule }], ...policy }),
    replicas,
  ).read({ s: input });

describe('perReplica', () => {
  it.each([
    [5, 0, 500, 100],
    [5, 0, 1, 1],
    [5, 100, 501, 101],
    [0.1, 0, 1.1, 11],
    [5, 10, 45, 10],
    [5, 10, 44, 9],
    [5, 0, 1e300, 1000],
  ])('at %s each, from %i, a value of %s gives %i', (perReplica, from, value, to) => {
    expect(follow({ perReplica }, from, value).replicas).toBe(to);
  });

  it("keeps the count within the HPA's tolerance on the way up", () => {
    expect([55, 56].map((value) => follow({ perReplica: 5 }, 10, value, LIKE_HPA).replicas)).toEqual([10, 12]);
  });

  it('takes the target and the verdict on activity from a source that has them', () => {
    expect(follow({}, 0, { value: 12, perReplica: 4 }).replicas).toBe(3);
    expect(follow({}, 0, { value: 12, perReplica: 4, active: false }).replicas).toBe(0);
    expect(follow({}, 0, { value: 0, perReplica: 4, active: true }).replicas).toBe(1);
    expect(follow({}, 2, 12).summary.signals[0]).toMatchObject({ health: 'Failing', reason: 'NoTarget' });
  });

  it('asks for no more replicas than can do useful work', () => {
    expect(follow({ perReplica: 10 }, 0, { value: 49, usefulReplicas: 4 }).replicas).toBe(4);
  });

  it('lets the largest signal win', () => {
    const signals = [5, 200].map((perReplica, index) => ({ name: `s${index}`, perReplica }));
    expect(startTimeline(policyOf({ signals })).read({ s0: 20, s1: 1400 }).replicas).toBe(7);
  });
});

describe('targetValue', () => {
  const rule = { targetValue: 100 };

  it.each([
    [4, 200, 8],
    [4, 105, 4],
    [4, 50, 2],
    [0, 500, 1],
  ])('from %i, a value of %i gives %i', (from, value, to) => {
    expect(follow(rule, from, value, from > 0 ? LIKE_HPA : {}).replicas).toBe(to);
  });

  it('scales the ready replicas, but never shrinks a workload that is over its target', () => {
    const scale = (readyReplicas: number) => {
      const timeline = startTimeline(policyOf({ ...PROMPT, signals: [{ name: 's', ...rule }] }), 10);
      return timeline.observe({ readyReplicas }).read({ s: 150 }).replicas;
    };
    expect([8, 2, 0].map(scale)).toEqual([12, 10, 10]);
  });

  it('compounds once each settle time, not on every evaluation', () => {
    expect(follow(rule, 2, 200).wait(40 * SECOND).changes).toEqual([
      [0, 4],
      [15, 8],
      [30, 16],
    ]);
  });

  it('still follows a value that rises while it settles', () => {
    expect(follow(rule, 2, 200).wait(SECOND).read({ s: 500 }).replicas).toBe(10);
  });

  it('does not act twice on one cached reading, even across a restart', () => {
    const timeline = follow({ ...rule, cacheForMs: 10 * MINUTE }, 2, 200);
    expect(
      timeline
        .wait(2 * MINUTE)
        .restart()
        .wait(7 * MINUTE).changes,
    ).toEqual([[0, 4]]);
    expect(timeline.wait(MINUTE).replicas).toBe(8);
  });
});

describe('CPU and memory', () => {
  const group = (count: number, usageEach = 0) => ({ count, usage: count * usageEach, requests: count });
  const pods = (count: number, each: number, unready = 0, unmeasured = 0) => ({
    value: count * each,
    pods: { measured: group(count, each), unready: group(unready), unmeasured: group(unmeasured) },
  });

  it.each([
    ['grows in proportion', 4, pods(4, 1), 8],
    ['shrinks in proportion', 4, pods(4, 0.25), 2],
    ['keeps the count within tolerance', 4, pods(4, 0.559), 4],
    ['counts unready pods as idle on the way up', 4, pods(3, 1, 1), 6],
    ['does nothing if that turns the direction', 4, pods(1, 0.9, 3), 4],
    ['counts unmeasured pods as idle on the way up', 4, pods(2, 1, 0, 2), 4],
    ['counts unmeasured pods as fully loaded on the way down', 10, pods(9, 0.1, 0, 1), 4],
    ['does nothing if that lands within tolerance', 4, pods(2, 0, 0, 2), 4],
    ['sets unready pods aside on the way down', 4, pods(3, 0.1, 1), 1],
  ])('%s', (_name, from, reading, to) => {
    expect(follow({ utilization: 0.5 }, from, reading, LIKE_HPA).replicas).toBe(to);
  });

  it('takes the same care with an average for each pod', () => {
    expect(follow({ perReplica: 0.5 }, 10, pods(9, 0.1, 0, 1), LIKE_HPA).replicas).toBe(3);
  });

  it('says so when a container has no request', () => {
    const timeline = follow({ utilization: 0.5 }, 4, { value: 1, pods: { measured: { count: 4, usage: 1 } } });
    expect([timeline.replicas, timeline.summary.signals[0]?.reason]).toEqual([4, 'NoRequests']);
  });

  it('is always active alone, and never beside another signal', () => {
    expect(follow({ utilization: 0.5 }, 4, pods(4, 0)).replicas).toBe(1);
    const signals = [
      { name: 'cpu', utilization: 0.5 },
      { name: 'queue', perReplica: 5 },
    ];
    const timeline = startTimeline(policyOf({ ...PROMPT, signals, fallback: { replicas: 3 } }), 4).read({
      cpu: pods(4, 1),
      queue: 0,
    });
    expect(timeline.read({ cpu: 'empty' }).wait(10 * MINUTE).changes).toEqual([[0, 0]]);
    expect(timeline.summary.signals[0]?.health).toBe('Asleep');
  });
});

describe('busyShare', () => {
  it.each([
    [0, 0, 0],
    [0, 1, 0],
    [1, 1, 2],
    [0, 2, 0],
    [1, 2, 2],
    [2, 2, 3],
    [1, 4, 2],
    [8, 10, 13],
    [7, 10, 10],
    [3, 10, 10],
    [2, 10, 7],
  ])('%i busy of %i gives %i', (busy, from, to) => {
    expect(follow({ busyShare: {} }, from, busy).replicas).toBe(to);
  });

  it('steps down from 2 to 1 while the pool is active', () => {
    expect(follow({ busyShare: {} }, 2, 0, { alwaysActive: true }).replicas).toBe(1);
  });

  it('leaves zero for a busy runner', () => {
    expect(follow({ busyShare: {} }, 0, 1).replicas).toBe(1);
  });

  it('rounds as decimals would', () => {
    expect([90, 170, 180].map((from) => follow({ busyShare: {} }, from, 1).replicas)).toEqual([63, 119, 126]);
    expect(follow({ busyShare: { upFactor: 1.1 } }, 50, 50).replicas).toBe(55);
  });

  it('takes fixed steps', () => {
    const busyShare = { upStep: 4, downStep: 2 };
    expect([9, 1].map((busy) => follow({ busyShare }, 10, busy).replicas)).toEqual([14, 8]);
  });
});

describe('a ceiling', () => {
  const start = (rule: Rule, replicas = 0) => {
    const signals = [
      { name: 'queue', perReplica: 5 },
      { name: 'db', role: 'Ceiling', ...rule },
    ];
    return startTimeline(policyOf({ signals, minReplicas: 1 }), replicas);
  };

  it('limits growth, and shrinks without waiting for the window', () => {
    const timeline = start({ perReplica: 10 }).read({ queue: 500, db: 209 });
    expect(timeline.summary).toMatchObject({ wantedReplicas: 20, limited: { holds: true, reason: 'Ceiling' } });
    expect(timeline.read({ db: 50 }).replicas).toBe(5);
    expect(timeline.read({ db: 0 }).replicas).toBe(1);
  });

  it('keeps a load that grows with the replicas under its limit', () => {
    expect(start({ targetValue: 100 }, 10).read({ queue: 500, db: 125 }).replicas).toBe(8);
    expect(start({ targetValue: 100 }, 10).read({ queue: 500, db: 50 }).replicas).toBe(20);
  });

  it('does not shrink while another signal is unknown, nor stop growth when it is unknown itself', () => {
    expect(start({ perReplica: 10 }, 10).read({ queue: 'error', db: 10 }).replicas).toBe(10);
    expect(start({ perReplica: 10 }, 10).read({ queue: 100, db: 'error' }).replicas).toBe(20);
  });
});

describe('maxWait', () => {
  it('is one more rule, whose memory is carried through an outage', () => {
    const timeline = follow({ maxWait: { maxWaitMs: 10_000, speedHint: 1, startupHintMs: 1000 } }, 0, 200);
    const remembered = timeline.state?.signals[0]?.maxWait;
    expect(timeline.replicas).toBeGreaterThan(0);
    expect(remembered).toBeDefined();
    expect(timeline.read({ s: 'error' }).wait(MINUTE).state?.signals[0]?.maxWait).toBe(remembered);
  });
});

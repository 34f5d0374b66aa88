import { describe, expect, it } from 'vitest';
import { direction, MINUTE, policyOf, SECOND, startTimeline } from '../testing/index.ts';
import { MAX_HISTORY } from './check.ts';

const start = (policy: Parameters<typeof policyOf>[0], replicas = 0) => startTimeline(policyOf(policy), replicas);
const PROMPT = { cooldownMs: 0, scaleDown: direction({ windowMs: 0 }) };

describe('going to zero', () => {
  const drain = (policy: Parameters<typeof policyOf>[0]) =>
    start(policy)
      .read({ queue: 500 })
      .wait(10 * SECOND)
      .read({ queue: 0 })
      .wait(20 * MINUTE).changes;

  it.each([
    ['takes five minutes by default', {}, [[310, 0]]],
    ['takes the cooldown, when no window is set', { cooldownMs: 2000 }, [[12, 0]]],
    ['takes a longer window that is set', { cooldownMs: 2000, scaleDown: direction({ windowMs: MINUTE }) }, [[70, 0]]],
    [
      'keeps one replica for a longer cooldown',
      { scaleDown: direction({ windowMs: MINUTE }) },
      [
        [70, 1],
        [310, 0],
      ],
    ],
    [
      'waits out the initial cooldown, whatever happened in it',
      { ...PROMPT, initialCooldownMs: MINUTE },
      [
        [10, 1],
        [60, 0],
      ],
    ],
    [
      'obeys rate limits',
      { cooldownMs: 0, scaleDown: direction({ limits: [{ replicas: 40, periodMs: 5000 }] }) },
      [
        [10, 60],
        [15, 20],
        [20, 0],
      ],
    ],
    ['never happens while scaling down is disabled', { scaleDown: direction({ disabled: true }) }, []],
    ['stops at one replica when always active', { alwaysActive: true }, [[310, 1]]],
  ])('%s', (_name, policy, changes) => {
    expect(drain(policy)).toEqual([[0, 100], ...changes]);
  });

  it('happens below the activation threshold, which outranks the target', () => {
    const timeline = start({ signals: [{ name: 'queue', perReplica: 10, activationThreshold: 50 }] });
    expect(timeline.read({ queue: 50 }).replicas).toBe(0);
    expect(
      timeline
        .read({ queue: 51 })
        .read({ queue: 40 })
        .wait(10 * MINUTE).changes,
    ).toEqual([
      [0, 6],
      [300, 0],
    ]);
  });

  it('leaves activation only the Active condition when the minimum always holds', () => {
    const timeline = start({ minReplicas: 1, signals: [{ name: 'queue', perReplica: 10, activationThreshold: 50 }] });
    expect(timeline.read({ queue: 40 }).summary).toMatchObject({ wantedReplicas: 4, active: { holds: false } });
  });

  it('starts the cooldown again after new work', () => {
    const timeline = start({ cooldownMs: MINUTE })
      .read({ queue: 1 })
      .read({ queue: 0 })
      .wait(50 * SECOND);
    expect(timeline.summary.active?.reason).toBe('Cooldown');
    expect(
      timeline
        .read({ queue: 1 })
        .read({ queue: 0 })
        .wait(2 * MINUTE).changes,
    ).toEqual([
      [0, 1],
      [110, 0],
    ]);
  });

  it('waits for a workload that was running before the policy, or was started by hand', () => {
    const timeline = start({ cooldownMs: MINUTE }, 7)
      .read({ queue: 0 })
      .wait(2 * MINUTE);
    expect(timeline.observe({ replicas: 3 }).wait(2 * MINUTE).changes).toEqual([
      [60, 0],
      [180, 0],
    ]);
  });

  it('rests at an idle count above zero, and wakes to the minimum', () => {
    const timeline = start({ minReplicas: 5, idleReplicas: 2, cooldownMs: MINUTE })
      .read({ queue: 0 })
      .wait(10 * MINUTE);
    timeline
      .read({ queue: 1 })
      .read({ queue: 0 })
      .wait(10 * MINUTE)
      .read({ queue: 'error' })
      .wait(10 * MINUTE);
    expect(timeline.changes).toEqual([
      [0, 2],
      [600, 5],
      [660, 2],
    ]);
  });
});

describe('windows', () => {
  it('shrink to the highest proposal of the window, which held until it was replaced', () => {
    const timeline = start({}).read({ queue: 100 }).wait(MINUTE).read({ queue: 50 }).wait(MINUTE).read({ queue: 10 });
    expect(timeline.verdict.reasons.at(-1)).toMatchObject({ code: 'StabilizationWindow', from: 2, to: 20 });
    expect(timeline.wait(10 * MINUTE).changes).toEqual([
      [0, 20],
      [360, 10],
      [420, 2],
    ]);
  });

  it('grow to the lowest proposal of the window', () => {
    const timeline = start({ scaleUp: direction({ windowMs: MINUTE }) }, 2)
      .read({ queue: 50 })
      .wait(30 * SECOND);
    expect(timeline.read({ queue: 100 }).wait(5 * MINUTE).changes).toEqual([
      [60, 10],
      [90, 20],
    ]);
  });

  it('keep a bounded history, erring towards holding', () => {
    const timeline = start({ maxReplicas: 1000, scaleDown: direction({ tolerance: 0 }) });
    for (let left = 1000; left > 0; left--) timeline.read({ queue: 5 * left }).wait(100);
    expect(timeline.state?.highs).toHaveLength(MAX_HISTORY);
    const { replicas } = timeline.wait(250 * SECOND);
    expect(replicas).toBeGreaterThanOrEqual(500);
    expect(replicas).toBeLessThan(520);
  });
});

describe('pace', () => {
  const counts = (limits: { replicas?: number; percent?: number }[], select?: string) => {
    const scaleUp = direction({ select, limits: limits.map((limit) => ({ ...limit, periodMs: 15_000 })) });
    return start({ scaleUp }, 1)
      .read({ queue: 500 })
      .wait(MINUTE)
      .changes.map(([, count]) => count);
  };

  it("follows the HPA's default behavior", () => {
    expect(counts([{ replicas: 4 }, { percent: 100 }])).toEqual([5, 10, 20, 40, 80]);
    expect(counts([{ replicas: 4 }, { percent: 100 }], 'Min')).toEqual([2, 4, 8, 12, 16]);
  });

  it('lets a percentage leave zero, rounds it up going up and cuts it going down', () => {
    const limits = [{ percent: 50, periodMs: SECOND }];
    const timeline = start({ cooldownMs: 0, scaleUp: direction({ limits }), scaleDown: direction({ limits }) });
    timeline
      .read({ queue: 25 })
      .wait(10 * SECOND)
      .read({ queue: 0 })
      .wait(10 * SECOND);
    expect(timeline.changes.map(([, count]) => count)).toEqual([1, 2, 3, 5, 2, 1, 0]);
  });

  it('takes steps with a delay between them', () => {
    const step = direction({ maxStep: 2, delayMs: MINUTE, windowMs: 0 });
    const timeline = start({ cooldownMs: 0, scaleUp: step, scaleDown: step }).read({ queue: 25 });
    expect(timeline.summary.limited).toMatchObject({ holds: true, reason: 'StepDelay' });
    timeline
      .wait(150 * SECOND)
      .read({ queue: 0 })
      .wait(10 * MINUTE);
    expect(timeline.changes).toEqual([
      [0, 2],
      [60, 4],
      [120, 5],
      [180, 3],
      [240, 1],
      [300, 0],
    ]);
  });

  it('delays shrinking after a scale-up, but not the maximum', () => {
    const timeline = start({ scaleDown: direction({ windowMs: 0, delayAfterScaleUpMs: 10 * MINUTE }) });
    timeline
      .read({ queue: 50 })
      .read({ queue: 5 })
      .wait(MINUTE)
      .edit({ maxReplicas: 8 })
      .wait(20 * MINUTE);
    expect(timeline.changes).toEqual([
      [0, 10],
      [60, 8],
      [600, 1],
    ]);
  });

  it('counts a change whose answer was dropped against the limit', () => {
    const timeline = start({ scaleUp: direction({ limits: [{ replicas: 4, periodMs: MINUTE }] }) }, 1).read({
      queue: 5,
    });
    expect(timeline.observe({ replicas: 5 }).read({ queue: 500 }).wait(MINUTE).changes).toEqual([[60, 9]]);
  });
});

describe('peeking', () => {
  const policy = { signals: [{ name: 'queue', perReplica: 5, peekAfterMs: 4 * MINUTE }] };

  it('wakes one replica, keeps it until it has reported, and sleeps again', () => {
    const timeline = start(policy)
      .read({ queue: 'empty' })
      .wait(10 * MINUTE)
      .restart();
    expect(timeline.changes).toEqual([[0, 1]]);
    timeline
      .read({ queue: 0 })
      .wait(5 * MINUTE)
      .read({ queue: 'error' });
    expect(timeline.summary.signals[0]?.health).toBe('Asleep');
    timeline
      .wait(5 * MINUTE)
      .read({ queue: 0 })
      .read({ queue: 'error' })
      .wait(4 * MINUTE)
      .read({ queue: 15 });
    expect(timeline.changes).toEqual([
      [0, 1],
      [900, 0],
      [1140, 1],
      [1200, 0],
      [1440, 1],
      [1440, 3],
    ]);
  });

  it('does not fall back because the replica is slow to start', () => {
    const timeline = start({ ...policy, fallback: { replicas: 5 } }).observe({ readyReplicas: 0 });
    expect(timeline.read({ queue: 'empty' }).wait(5 * MINUTE).summary.signals[0]?.health).toBe('Pending');
    expect(timeline.observe({ readyReplicas: 1 }).wait(MINUTE).changes).toEqual([
      [0, 1],
      [330, 5],
    ]);
  });

  it('does not take a value for a report before the replica is ready', () => {
    const timeline = start({ ...policy, ...PROMPT })
      .observe({ readyReplicas: 0 })
      .read({ queue: 0 })
      .wait(MINUTE);
    expect(timeline.observe({ readyReplicas: 1 }).changes).toEqual([
      [0, 1],
      [60, 0],
    ]);
  });
});

describe('pause and dry run', () => {
  it.each([
    [{}, [4, 4], 'Frozen'],
    [{ replicas: 200 }, [200, 200], 'Pinned'],
    [{ only: 'ScaleUp' }, [4, 2], 'ScaleUpPaused'],
    [{ only: 'ScaleDown' }, [10, 10], 'ScaleDownPaused'],
  ])('pause %j gives %j', (pause, counts, reason) => {
    const timeline = start({ ...PROMPT, minReplicas: 2, pause }, 4);
    expect([50, 0].map((queue) => timeline.read({ queue }).replicas)).toEqual(counts);
    expect(timeline.summary.paused).toMatchObject({ holds: true, reason });
  });

  it('a dry run reports what it would do', () => {
    const timeline = start({ dryRun: true }, 4).read({ queue: 50 });
    expect(timeline.verdict.answer).toMatchObject({
      replicas: 4,
      summary: { wantedReplicas: 10, reason: 'PerReplica' },
    });
    expect(timeline.summary.lastScaleAtMs).toBeUndefined();
  });
});

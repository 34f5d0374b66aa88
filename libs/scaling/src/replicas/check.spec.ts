import { InvalidField } from '@tideline/contracts';
import { describe, expect, it } from 'vitest';
import { direction, policyOf } from '../testing/index.ts';
import { boundsAt, decideReplicas, objectionTo } from './index.ts';

const observation = { replicas: 0, readings: [], reservations: [], stale: false };
const signal = (fields: object) => ({ signals: [{ name: 'queue', ...fields }] });
const cron = (start: string, timeZone?: string) => ({
  schedules: [{ min: 1, timeZone, cron: { start, end: '0 18 * * *' } }],
});

function complaint(question: Parameters<typeof decideReplicas>[0]) {
  try {
    return decideReplicas(question, 0);
  } catch (error) {
    return error instanceof InvalidField ? error.field : error;
  }
}

describe('a bad question', () => {
  it.each([
    [{ maxReplicas: undefined }, 'maxReplicas'],
    [{ maxReplicas: -1 }, 'maxReplicas'],
    [{ minReplicas: 101 }, 'minReplicas'],
    [{ minReplicas: 2, idleReplicas: 2 }, 'idleReplicas'],
    [{ cooldownMs: NaN }, 'cooldownMs'],
    [{ scaleDown: direction({ windowMs: Infinity }) }, 'scaleDown.windowMs'],
    [{ scaleUp: direction({ limits: [{ periodMs: 1 }] }) }, 'scaleUp.limits[0].replicas'],
    [{ fallback: {} }, 'fallback.replicas'],
    [{ pause: { only: 'Sideways' } }, 'pause.only'],
    [signal({ name: '' }), 'signals[0].name'],
    [signal({ perReplica: 0 }), 'signals[0].perReplica'],
    [signal({ perReplica: 1, targetValue: 1 }), 'signals[0].targetValue'],
    [signal({ role: 'Input', perReplica: 1 }), 'signals[0].perReplica'],
    [signal({ busyShare: { upThreshold: 0.2 } }), 'signals[0].busyShare.downThreshold'],
    [signal({ maxWait: { maxWaitMs: 0 } }), 'signals[0].maxWait.maxWaitMs'],
    [{ signals: [{ name: 'a' }, { name: 'a' }] }, 'signals[1].name'],
    [{ signals: Array.from({ length: 33 }, (_, index) => ({ name: `s${index}` })) }, 'signals'],
    [cron('61 * * * *'), 'schedules[0].cron.start'],
    [cron('0 0 8 * * *'), 'schedules[0].cron.start'],
    [cron('0 0 30 2 *'), 'schedules[0].cron.start'],
    [cron('0 8 * * *', 'Mars/Olympus'), 'schedules[0].timeZone'],
    [{ schedules: [{ dates: { startAtMs: 2, endAtMs: 1 } }] }, 'schedules[0].dates.endAtMs'],
  ])('%j names policy.%s', (fields, field) => {
    expect(complaint({ policy: policyOf(fields), observation })).toBe(`policy.${field}`);
  });

  it('names what is missing or wrong elsewhere', () => {
    const policy = policyOf();
    expect(complaint({ observation })).toBe('policy');
    expect(complaint({ policy })).toBe('observation');
    expect(complaint({ policy, observation: { ...observation, replicas: -1 } })).toBe('observation.replicas');
    const state = { highs: Array.from({ length: 999 }, () => ({ replicas: 1 })), lows: [], changes: [], signals: [] };
    expect(complaint({ policy, observation, state })).toBe('state.highs');
  });
});

it('answers the smallest question, taking a reading without a time as fresh', () => {
  const readings = [{ signal: 'queue', value: 500, readAtMs: 0 }];
  const { answer, reasons } = decideReplicas({ policy: policyOf(), observation: { ...observation, readings } }, 1e12);
  expect(answer.replicas).toBe(100);
  expect(reasons).toMatchObject([{ code: 'PerReplica', message: 'queue is 500, at 5 for each replica: asks for 100' }]);
});

describe('checking a decision', () => {
  it('has bounds that take in the idle count and a pin', () => {
    expect(boundsAt(policyOf({ minReplicas: 5, idleReplicas: 1 }), 0)).toEqual({
      min: 1,
      max: 100,
      mayGrow: true,
      mayShrink: true,
    });
    expect(boundsAt(policyOf({ pause: { replicas: 200 } }), 0)).toMatchObject({ min: 200, max: 200 });
  });

  it('has the bounds that hold at any time when a schedule cannot be read', () => {
    const schedules = [{ min: 2, max: 150, timeZone: 'Mars/Olympus', cron: { start: '0 8 * * *', end: '0 9 * * *' } }];
    const bounds = (fields: object) => boundsAt(policyOf({ minReplicas: 5, schedules, ...fields }), 0);
    expect(bounds({})).toEqual({ min: 2, max: 150, mayGrow: true, mayShrink: true });
    expect(bounds({ pause: { replicas: 0 } })).toMatchObject({ min: 0, max: 0, mayShrink: true });
  });

  it.each([
    [{}, 101, "101 is outside the policy's bounds of 0 to 100"],
    [cron('0 8 * * *', 'Mars/Olympus'), 101, "101 is outside the policy's bounds of 0 to 100"],
    [{ dryRun: true }, 6, 'the policy is a dry run'],
    [{ pause: {} }, 4, 'the policy is paused'],
    [{ pause: { only: 'ScaleUp' } }, 6, 'the policy is paused'],
    [{ pause: { only: 'ScaleUp' } }, 4, undefined],
  ])('under %j, going from 5 to %i meets: %s', (fields, to, objection) => {
    expect(objectionTo(policyOf(fields), { from: 5, to }, 0)).toBe(objection);
  });
});

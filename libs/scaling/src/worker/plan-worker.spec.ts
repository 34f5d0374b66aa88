import type { Plain } from '@tideline/contracts';
import { ChildAction, ChildKind, ChildState } from '@tideline/contracts/worker';
import type { WorkerChild, WorkerDeletion, WorkerQuestion } from '@tideline/contracts/worker';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { planWorker } from './plan-worker.ts';

type Question = Plain<WorkerQuestion>;

const { STATEFUL_SET, SERVICE, AUTOSCALER } = ChildKind;
const child = (kind: ChildKind, state: ChildState = ChildState.MATCHES, wanted = true): Plain<WorkerChild> => ({
  kind,
  state,
  wanted,
  keptFields: [],
});
const pods = (desired: number, more: object = {}): Question['pods'] => ({
  desired,
  current: desired,
  ready: desired,
  updated: desired,
  observed: true,
  ...more,
});
const cleanup = { timeoutMs: 60_000, holdOnTimeout: false, skip: false };

function question(more: Partial<Question> = {}): Question {
  return {
    replicas: 2,
    children: [child(STATEFUL_SET), child(SERVICE)],
    pods: pods(2),
    hasFinalizer: false,
    stale: false,
    ...more,
  };
}

function deleted(deletion: Partial<Plain<WorkerDeletion>> = {}, more: Partial<Question> = {}): Question {
  const base = { startedAtMs: 0, orphaning: false, collecting: false, attempts: [] };
  return question({ cleanup, hasFinalizer: true, pods: pods(0), deletion: { ...base, ...deletion }, ...more });
}

describe('a running Worker', () => {
  it.each<[Partial<Question>, string, string, boolean, ChildAction]>([
    [{}, 'Running', 'PodsReady', true, ChildAction.NONE],
    [{ pods: pods(2, { ready: 0 }) }, 'Pending', 'Starting', false, ChildAction.WAIT],
    [{ pods: pods(2, { ready: 1 }) }, 'Running', 'Starting', false, ChildAction.WAIT],
    [{ pods: pods(2, { updated: 1 }) }, 'Running', 'RollingOut', false, ChildAction.WAIT],
    [{ pods: pods(2, { observed: false }) }, 'Running', 'Updating', false, ChildAction.WAIT],
    [{ pods: pods(2, { current: 3 }) }, 'Running', 'Draining', true, ChildAction.WAIT],
    [{ replicas: 0, pods: pods(0) }, 'Idle', 'ScaledToZero', true, ChildAction.NONE],
    [
      { replicas: 3, children: [child(STATEFUL_SET, ChildState.DIFFERS)] },
      'Running',
      'Scaling',
      false,
      ChildAction.UPDATE,
    ],
    [
      { pods: undefined, children: [child(STATEFUL_SET, ChildState.ABSENT)] },
      'Pending',
      'Creating',
      false,
      ChildAction.CREATE,
    ],
    [
      { pods: undefined, children: [child(STATEFUL_SET, ChildState.FOREIGN)] },
      'Failed',
      'NameTaken',
      false,
      ChildAction.WAIT,
    ],
    [
      { pods: undefined, children: [child(STATEFUL_SET, ChildState.UNSPECIFIED)] },
      'Failed',
      'Unobservable',
      false,
      ChildAction.WAIT,
    ],
  ])('with %j is %s, %s', (...[given, phase, reason, ready, action]) => {
    const { answer, reasons } = planWorker(question(given), 0);
    expect(answer).toMatchObject({ phase, reason, ready });
    expect(answer.children[0]?.action).toBe(action);
    expect(reasons.at(-1)?.code).toBe(reason);
  });

  it('needs no write and no timer while it is steady', () => {
    expect(planWorker(question({ cleanup, hasFinalizer: true }), 0)).toMatchObject({
      answer: { action: undefined },
      askAgainAtMs: undefined,
    });
  });

  it('tells of an Autoscaler that does not work, while its pods stay ready', () => {
    const children = [child(STATEFUL_SET), { ...child(AUTOSCALER), problem: 'an HPA drives the target' }];
    const message = 'The Autoscaler is not ready: an HPA drives the target';
    expect(planWorker(question({ children }), 0).answer).toMatchObject({
      ready: true,
      warning: true,
      reason: 'ChildNotReady',
      message,
    });
  });

  it('names the field of a bad question', () => {
    expect(() => planWorker(question({ children: [] }), 0)).toThrow('children: include the StatefulSet');
    expect(() => planWorker(question({ children: [child(SERVICE), child(SERVICE)] }), 0)).toThrow('children[1].kind');
    expect(() => planWorker(deleted({ startedAtMs: NaN }), 0)).toThrow('deletion.startedAtMs');
  });
});

describe('a deleted Worker', () => {
  it('stops, tries, waits longer after each failure, and goes at the timeout', () => {
    const children = [child(STATEFUL_SET), child(SERVICE), child(AUTOSCALER)];
    expect(planWorker(deleted({}, { children, pods: pods(2) }), 0).answer.action).toMatchObject({
      apply: [STATEFUL_SET],
      remove: [AUTOSCALER],
    });
    expect(planWorker(deleted({}, { pods: pods(0, { current: 1 }) }), 1000).answer).toMatchObject({
      reason: 'Stopping',
      action: undefined,
    });
    expect(planWorker(deleted(), 2000).answer.action?.startCleanup).toBe(1);

    const failed = (attempt: number, failedAtMs: number): Question =>
      deleted({ attempts: [{ attempt, failedAtMs, succeeded: false, message: 'boom' }] });
    expect(planWorker(failed(1, 3000), 3000)).toMatchObject({
      askAgainAtMs: 8000,
      answer: { reason: 'CleanupFailed', action: undefined },
    });
    expect(planWorker(failed(1, 3000), 8000).answer.action?.startCleanup).toBe(2);
    expect(planWorker(failed(2, 9000), 9000).askAgainAtMs).toBe(19_000);
    expect(planWorker(failed(4, 50_000), 50_000).askAgainAtMs).toBe(60_000);
    expect(planWorker(failed(4, 50_000), 60_000).answer).toMatchObject({
      reason: 'CleanupTimedOut',
      warning: true,
      action: { removeFinalizer: true },
    });
  });
});

describe('whatever is observed', () => {
  const state = fc.constantFrom(...Object.values(ChildState));
  const small = fc.nat(2);
  const maybe = <T>(value: fc.Arbitrary<T>): fc.Arbitrary<T | undefined> =>
    fc.option(value, { nil: undefined, freq: 3 });
  const attempt = fc.record({
    attempt: fc.integer({ min: 1, max: 5 }),
    succeeded: fc.boolean(),
    failedAtMs: maybe(fc.nat(90_000)),
    message: fc.constant(''),
  });
  const questions: fc.Arbitrary<Question> = fc.record({
    replicas: small,
    children: fc
      .tuple(state, state, state, fc.boolean())
      .map(([a, b, c, wanted]) => [child(STATEFUL_SET, a), child(SERVICE, b), child(AUTOSCALER, c, wanted)]),
    pods: maybe(fc.record({ desired: small, current: small, ready: small, updated: small, observed: fc.boolean() })),
    cleanup: maybe(fc.record({ timeoutMs: fc.constant(60_000), holdOnTimeout: fc.boolean(), skip: fc.boolean() })),
    hasFinalizer: fc.boolean(),
    deletion: maybe(
      fc.record({
        startedAtMs: fc.constant(0),
        orphaning: fc.boolean(),
        collecting: fc.boolean(),
        attempts: fc.array(attempt, { maxLength: 1 }),
      }),
    ),
    stale: fc.boolean(),
  });
  const always = (check: (asked: Question, verdict: ReturnType<typeof planWorker>, nowMs: number) => void) =>
    fc.assert(
      fc.property(questions, fc.nat(90_000), (asked, nowMs) => check(asked, planWorker(asked, nowMs), nowMs)),
      { seed: 6, numRuns: 5000 },
    );

  it('nothing foreign or unseen is written', async () => {
    await always(({ children }, { answer: { action } }) => {
      const written = children.filter(({ kind }) =>
        [...(action?.apply ?? []), ...(action?.remove ?? [])].includes(kind),
      );
      for (const { state } of written)
        expect([ChildState.ABSENT, ChildState.MATCHES, ChildState.DIFFERS]).toContain(state);
    });
  });

  it('a Job starts only when the pods are known to be gone', async () => {
    let starts = 0;
    await always(({ pods, stale, deletion }, { answer }) => {
      if (!answer.action?.startCleanup) return;
      starts++;
      expect([pods?.current ?? 0, pods?.desired ?? 0, stale, deletion?.collecting]).toEqual([0, 0, false, false]);
    });
    expect(starts).toBeGreaterThan(0);
  });

  it('a waiver releases the Worker, and otherwise only Hold leaves it without a deadline', async () => {
    await always(({ deletion, hasFinalizer, cleanup }, { answer, askAgainAtMs }, nowMs) => {
      if (!deletion || !hasFinalizer) return;
      if (!cleanup || cleanup.skip) expect(answer.action?.removeFinalizer).toBe(true);
      else if (!answer.action?.removeFinalizer && !cleanup.holdOnTimeout) expect(askAgainAtMs).toBeGreaterThan(nowMs);
    });
  });
});

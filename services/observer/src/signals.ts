import { isDeepStrictEqual } from 'node:util';
import type { Plain } from '@tideline/contracts';
import type { Reading } from '@tideline/contracts/evaluation';
import type { Leeway } from '@tideline/contracts/replicas';
import type { SignalView } from '@tideline/contracts/views';
import type { PolicyObject } from '@tideline/api/schema';
import {
  hasSource,
  readWarnings,
  signalTiming,
  signalWarnings,
  toSignalPolicy,
  type Signal,
  type SignalWarning,
  type WarnedPolicy,
} from '@tideline/api/signal';
import { sourceNameOf, sourceTraits } from '@tideline/api/sources';
import { THROTTLED, THROTTLED_FOR_MS, type Enqueue } from '@tideline/controller';
import type { ConditionState, SignalInput } from '@tideline/scaling';
import { cachedUntilMs } from '@tideline/scaling/replicas';
import type { Measurement, ReadResult, Requester, SourceRequest, Subscription } from '@tideline/sources';
import type { ObserverContext } from './context.ts';

type SignalSpec = Omit<WarnedPolicy, 'signals'> & { signals?: Signal[] | undefined; targetRef?: Requester['target'] };

/** A policy of any kind that has signals. One that was translated may bring secrets that it has already resolved. */
export type SignalOwner = PolicyObject<SignalSpec> & {
  secrets?: SourceRequest['secrets'];
  /** By name, the signals that could not be translated. They are never read, and fail with these messages. */
  broken?: Record<string, string> | undefined;
};

/** The latest readings of one policy's signals. */
export interface SignalSet {
  /**
   * Follows the policy's signals from now on. One that is unchanged keeps its reading and its timer. Those that read
   * the target's pods wait for `podSelector`; if it is empty there are no such pods, and they fail.
   */
  follow(policy: SignalOwner, podSelector: string | undefined): void;
  /** `leavingShareOf` says what share of a reading's busy pods is leaving. */
  input(leavingShareOf?: (busyPods: string[] | undefined) => number): SignalInput;
  /** Until the next `input`, polls that stay within these ranges ask for no evaluation, for a while. */
  allow(leeway: Plain<Leeway>[]): void;
  /** Whether, at a glance, no reading so far asks for more than this count. */
  fitIn(count: number): boolean;
  /** Undefined if no source says. */
  busyPods(): string[] | undefined;
  conditions(): ConditionState[];
  views(): Plain<SignalView>[];
  close(): void;
}

interface Followed {
  signal: Signal;
  /** What the subscription was made from. */
  identity: unknown[];
  subscription?: Subscription;
  cached: boolean;
  result?: ReadResult;
  /** The last measurement, if it warned of anything. It outlasts failed reads, so that the status does not flap. */
  warned?: Measurement | undefined;
  /** The wall clock's steps up to that result. */
  steppedMs: number;
  /** Monotonic. */
  failingSinceMs?: number | undefined;
  /** Monotonic. */
  throttledUntilMs?: number | undefined;
  /** `untilMs` is monotonic. It is `used` once the value differs from the one that was decided on. */
  leeway?: { above: number; below: number; untilMs: number; used: boolean } | undefined;
}

// The reasons of a decision quote its values, and should not be far behind.
const LEEWAY_MS = 30_000;
const VIEW_ONLY = { viewOnly: true };

export function readingOf(signal: string, result: ReadResult, shiftMs = 0): Plain<Reading> {
  const {
    busyPods: _pods,
    warnings: _warnings,
    scaleToZeroWarnings: _atZero,
    traceparent: _sender,
    ...measured
  } = result.measurement ?? {};
  return { ...measured, signal, error: result.error?.message, readAtMs: result.startedAtMs + shiftMs };
}

function ifWarning(measurement: Measurement): Measurement | undefined {
  return (measurement.warnings ?? measurement.scaleToZeroWarnings) && measurement;
}

function healthOf(result: ReadResult | undefined): string {
  if (!result) return 'unread';
  if (result.error) return result.error.reason;
  if (result.measurement?.value === undefined) return 'empty';
  return result.measurement.value > 0 ? 'busy' : 'quiet';
}

// A repeated value is no news, which is what lets a steady fleet cost next to nothing.
function isNews({ signal, result: previous, leeway }: Followed, result: ReadResult, intervalMs: number): boolean {
  if (!previous || leeway?.used || signal.cacheFor !== undefined || signal.maxWait !== undefined) return true;
  const mayHaveGoneStale = Math.abs(result.finishedAtMs - previous.startedAtMs) > 2 * intervalMs;
  return (
    mayHaveGoneStale ||
    previous.error?.reason !== result.error?.reason ||
    !isDeepStrictEqual(previous.measurement, result.measurement)
  );
}

/** Metrics differ at each poll, mostly by too little to matter. */
function isWithinLeeway({ result: previous, leeway }: Followed, result: ReadResult, nowMs: number): boolean {
  const { value = NaN } = result.measurement ?? {};
  if (!leeway || result.trigger !== 'poll' || result.throttled || nowMs >= leeway.untilMs) return false;
  return (
    value > leeway.above &&
    value < leeway.below &&
    previous?.measurement?.value !== undefined &&
    isDeepStrictEqual({ ...previous.measurement, value }, result.measurement)
  );
}

function newSenderOf(previous: ReadResult | undefined, { measurement }: ReadResult): string | undefined {
  return measurement?.traceparent === previous?.measurement?.traceparent ? undefined : measurement?.traceparent;
}

/** Returns whether the signal began or ceased to count as throttled. */
function noteThrottling(followed: Followed, { throttled }: ReadResult, nowMs: number): boolean {
  const before = followed.throttledUntilMs;
  if (throttled) followed.throttledUntilMs = nowMs + THROTTLED_FOR_MS;
  else if (before !== undefined && nowMs >= before) followed.throttledUntilMs = undefined;
  return (before === undefined) !== (followed.throttledUntilMs === undefined);
}

/** `checkpoint` gives the policy's latest, whose saved readings spare a restart some reads. */
export function createSignalSet(
  { sources, clock, clockSteps }: Pick<ObserverContext, 'sources' | 'clock' | 'clockSteps'>,
  enqueue: Enqueue,
  checkpoint: () => Parameters<typeof cachedUntilMs>[1],
): SignalSet {
  let all: Followed[] = [];
  let spec: SignalOwner['spec'] = {};
  let warnedBySettings: SignalWarning[] = [];

  function take(followed: Followed, result: ReadResult, intervalMs: number): void {
    const { signal } = followed;
    const nowMs = clock.monotonic();
    const throttling = noteThrottling(followed, result, nowMs);
    if (!throttling && followed.leeway && isWithinLeeway(followed, result, nowMs)) {
      const moved = followed.result?.measurement?.value !== result.measurement?.value;
      followed.leeway.used ||= moved;
      followed.result = result;
      followed.steppedMs = clockSteps();
      if (moved) enqueue(VIEW_ONLY);
      return;
    }
    const news = throttling || isNews(followed, result, intervalMs);
    const notable = healthOf(followed.result) !== healthOf(result);
    const traceparent = newSenderOf(followed.result, result);
    followed.result = result;
    if (result.measurement) followed.warned = ifWarning(result.measurement);
    followed.steppedMs = clockSteps();
    followed.failingSinceMs = result.error ? (followed.failingSinceMs ?? nowMs) : undefined;
    if (!news) return;
    followed.leeway = undefined;
    const { trigger: cause, startedAtMs, finishedAtMs } = result;
    const found = { value: result.measurement?.value, error: result.error?.message };
    const read = { signal: signal.name, source: sourceNameOf(signal), cause, startedAtMs, finishedAtMs, ...found };
    // A cold start waits for this evaluation, so they are one trace. Any other sender's is only linked.
    enqueue(signal.requests ? { read: { ...read, traceparent }, notable } : { read, notable, traceparent });
  }

  function failing(followed: Followed, message: string): Followed {
    const error = { reason: 'InvalidSettings', message };
    const result = { error, trigger: 'start', startedAtMs: clock.now(), finishedAtMs: clock.now() } as const;
    return { ...followed, result, steppedMs: clockSteps(), failingSinceMs: clock.monotonic() };
  }

  function start(signal: Signal, owner: SignalOwner, podSelector: string | undefined): Followed {
    const { metadata, spec, secrets, broken = {} } = owner;
    const fault = Object.hasOwn(broken, signal.name) ? broken[signal.name] : undefined;
    const target = spec.targetRef && { kind: spec.targetRef.kind, name: spec.targetRef.name };
    const { needsPods } = sourceTraits(signal);
    const identity = [signal, secrets, fault, needsPods ? [podSelector, target] : undefined];
    const kept = all.find((followed) => isDeepStrictEqual(followed.identity, identity));
    if (kept) return kept;
    const followed: Followed = { signal, identity, cached: false, steppedMs: 0 };
    if (fault !== undefined) return failing(followed, fault);
    if (needsPods && podSelector === undefined) return followed;
    const timing = signalTiming(signal);
    const startAfterMs = (cachedUntilMs(toSignalPolicy(signal), checkpoint()) ?? 0) - clock.now();
    const requester = {
      namespace: metadata.namespace ?? '',
      policy: metadata.name,
      signal: signal.name,
      podSelector,
      target,
    };
    const request = { spec: signal, requester, ...timing, startAfterMs, hints: signal.cacheFor === undefined, secrets };
    followed.cached = startAfterMs > 0;
    followed.subscription = sources.follow(request, (result) => {
      take(followed, result, timing.intervalMs);
    });
    return followed;
  }

  function latestOf({ signal, result, steppedMs }: Followed): Plain<Reading> | undefined {
    return result && readingOf(signal.name, result, clockSteps() - steppedMs);
  }

  function warningsOf({ signal: { name }, warned }: Followed): string[] {
    const known = warnedBySettings.filter(({ signal }) => signal === name).map(({ message }) => message);
    return warned ? [...new Set([...known, ...readWarnings(spec, warned)])] : known;
  }

  return {
    follow(policy, podSelector) {
      spec = policy.spec;
      warnedBySettings = signalWarnings(spec);
      const next = (policy.spec.signals ?? []).filter(hasSource).map((signal) => start(signal, policy, podSelector));
      for (const followed of all) if (!next.includes(followed)) followed.subscription?.close();
      all = next;
    },
    input: (leavingShareOf) => ({
      readings: all.flatMap((followed) => {
        followed.leeway = undefined;
        const reading = latestOf(followed);
        if (!reading?.inProgress || !leavingShareOf) return reading ?? [];
        return { ...reading, leavingShare: leavingShareOf(followed.result?.measurement?.busyPods) };
      }),
      failures: all.flatMap(({ signal, result, failingSinceMs = 0 }) => {
        if (!result?.error) return [];
        return {
          signal: signal.name,
          ...result.error,
          failingSinceAtMs: clock.now() - clock.monotonic() + failingSinceMs,
        };
      }),
      warnings: all.flatMap((followed) =>
        warningsOf(followed).map((message) => ({ signal: followed.signal.name, message })),
      ),
      pending: all.some(({ result, cached, subscription }) => subscription && !result && !cached),
    }),
    allow(leeway) {
      const untilMs = clock.monotonic() + LEEWAY_MS;
      for (const { signal, above, below } of leeway) {
        const followed = all.find((one) => one.signal.name === signal);
        if (followed) followed.leeway = { above, below, untilMs, used: false };
      }
    },
    fitIn: (count) =>
      all.every(({ signal: { perReplica = 0, targetValue }, result }) => {
        const { value = 0 } = result?.measurement ?? {};
        return value <= (count > 0 ? (targetValue ?? perReplica * count) : 0);
      }),
    busyPods() {
      const named = all.map(({ result }) => result?.measurement?.busyPods).filter((pods) => pods !== undefined);
      return named.length > 0 ? [...new Set(named.flat())] : undefined;
    },
    conditions: () => (all.some(({ throttledUntilMs }) => throttledUntilMs !== undefined) ? [THROTTLED] : []),
    views: () =>
      all.map((followed) => ({
        name: followed.signal.name,
        source: sourceNameOf(followed.signal),
        reading: latestOf(followed),
        warnings: warningsOf(followed),
      })),
    close() {
      for (const followed of all) followed.subscription?.close();
      all = [];
    },
  };
}

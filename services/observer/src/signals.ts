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
import { THROTTLED, THROTTLED_FOR_MS, type Enqueue, type Trigger } from '@tideline/controller';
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

type Context = Pick<ObserverContext, 'sources' | 'clock' | 'clockSteps'>;
type Checkpoint = () => Parameters<typeof cachedUntilMs>[1];

interface Followed {
  signal: Signal;
  /** What the subscription was made from. */
  identity: unknown[];
  subscription?: Subscription;
  cached: boolean;
  intervalMs: number;
  /** The age at which a reading is stale. */
  maxAgeMs: number;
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
function isNews({ signal, result: previous, leeway, intervalMs }: Followed, result: ReadResult): boolean {
  if (!previous || leeway?.used || signal.cacheFor !== undefined || signal.maxWait !== undefined) return true;
  const mayHaveGoneStale = Math.abs(result.finishedAtMs - previous.startedAtMs) > 2 * intervalMs;
  return (
    mayHaveGoneStale ||
    previous.error?.reason !== result.error?.reason ||
    !isDeepStrictEqual(previous.measurement, result.measurement)
  );
}

function differsOnlyInValue(before: Measurement = {}, now: Measurement = {}): boolean {
  const fields = Object.keys(now) as (keyof Measurement)[];
  if (before.value === undefined || fields.length !== Object.keys(before).length) return false;
  return fields.every(
    (field) => field === 'value' || (field in before && isDeepStrictEqual(before[field], now[field])),
  );
}

/** Metrics differ at each poll, mostly by too little to matter. */
function isWithinLeeway({ result: previous, leeway }: Followed, result: ReadResult, nowMs: number): boolean {
  const { value = NaN } = result.measurement ?? {};
  if (!leeway || result.trigger !== 'poll' || result.throttled || nowMs >= leeway.untilMs) return false;
  return value > leeway.above && value < leeway.below && differsOnlyInValue(previous?.measurement, result.measurement);
}

function newSenderOf(previous: ReadResult | undefined, { measurement }: ReadResult): string | undefined {
  return measurement?.traceparent === previous?.measurement?.traceparent ? undefined : measurement?.traceparent;
}

function triggerOf(signal: Signal, previous: ReadResult | undefined, result: ReadResult): Trigger {
  const notable = healthOf(previous) !== healthOf(result);
  const traceparent = newSenderOf(previous, result);
  const { trigger: cause, startedAtMs, finishedAtMs } = result;
  const found = { value: result.measurement?.value, error: result.error?.message };
  const read = { signal: signal.name, source: sourceNameOf(signal), cause, startedAtMs, finishedAtMs, ...found };
  // A cold start waits for this evaluation, so they are one trace. Any other sender's is only linked.
  return signal.requests ? { read: { ...read, traceparent }, notable } : { read, notable, traceparent };
}

/** Returns whether the signal began or ceased to count as throttled. */
function noteThrottling(followed: Followed, { throttled }: ReadResult, nowMs: number): boolean {
  const before = followed.throttledUntilMs;
  if (throttled) followed.throttledUntilMs = nowMs + THROTTLED_FOR_MS;
  else if (before !== undefined && nowMs >= before) followed.throttledUntilMs = undefined;
  return (before === undefined) !== (followed.throttledUntilMs === undefined);
}

/** The latest readings of one policy's signals. */
export class SignalSet {
  readonly #context: Context;
  readonly #enqueue: Enqueue;
  readonly #checkpoint: Checkpoint;
  #all: Followed[] = [];
  #spec: SignalOwner['spec'] = {};
  #warnedBySettings: SignalWarning[] = [];

  /** `checkpoint` gives the policy's latest, whose saved readings spare a restart some reads. */
  constructor(context: Context, enqueue: Enqueue, checkpoint: Checkpoint) {
    this.#context = context;
    this.#enqueue = enqueue;
    this.#checkpoint = checkpoint;
  }

  /**
   * Follows the policy's signals from now on. One that is unchanged keeps its reading and its timer. Those that read
   * the target's pods wait for `podSelector`; if it is empty there are no such pods, and they fail.
   */
  follow(policy: SignalOwner, podSelector: string | undefined): void {
    const { spec } = policy;
    this.#spec = spec;
    this.#warnedBySettings = signalWarnings(spec);
    const next = (spec.signals ?? []).filter(hasSource).map((signal) => this.#start(signal, policy, podSelector));
    for (const followed of this.#all) if (!next.includes(followed)) followed.subscription?.close();
    this.#all = next;
  }

  /** `leavingShareOf` says what share of a reading's busy pods is leaving. */
  input(leavingShareOf?: (busyPods: string[] | undefined) => number): SignalInput {
    const [{ clock }, all] = [this.#context, this.#all];
    return {
      readings: all.flatMap((followed) => {
        followed.leeway = undefined;
        const reading = this.#latestOf(followed);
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
        this.#warningsOf(followed).map((message) => ({ signal: followed.signal.name, message })),
      ),
      pending: all.some(({ result, cached, subscription }) => subscription && !result && !cached),
    };
  }

  /** Until the next `input`, polls that stay within these ranges ask for no evaluation, for a while. */
  allow(leeway: Plain<Leeway>[]): void {
    const untilMs = this.#context.clock.monotonic() + LEEWAY_MS;
    for (const { signal, above, below } of leeway) {
      const followed = this.#all.find((one) => one.signal.name === signal);
      if (followed) followed.leeway = { above, below, untilMs, used: false };
    }
  }

  /** When the first reading goes stale, or 0 if one is not as the last `input` gave it. Any other change enqueues. */
  repeatedUntilMs(): number {
    const steppedMs = this.#context.clockSteps();
    return this.#all.reduce((untilMs, followed) => {
      const { result, leeway, maxAgeMs } = followed;
      if (!result?.measurement || leeway?.used) return 0;
      return Math.min(untilMs, result.startedAtMs + steppedMs - followed.steppedMs + maxAgeMs);
    }, Infinity);
  }

  /** Whether, at a glance, no reading so far asks for more than this count. */
  fitIn(count: number): boolean {
    return this.#all.every(({ signal: { perReplica = 0, targetValue }, result }) => {
      const { value = 0 } = result?.measurement ?? {};
      return value <= (count > 0 ? (targetValue ?? perReplica * count) : 0);
    });
  }

  /** Undefined if no source says. */
  busyPods(): string[] | undefined {
    const named = this.#all.map(({ result }) => result?.measurement?.busyPods).filter((pods) => pods !== undefined);
    return named.length > 0 ? [...new Set(named.flat())] : undefined;
  }

  conditions(): ConditionState[] {
    return this.#all.some(({ throttledUntilMs }) => throttledUntilMs !== undefined) ? [THROTTLED] : [];
  }

  views(): Plain<SignalView>[] {
    return this.#all.map((followed) => ({
      name: followed.signal.name,
      source: sourceNameOf(followed.signal),
      reading: this.#latestOf(followed),
      warnings: this.#warningsOf(followed),
    }));
  }

  close(): void {
    for (const followed of this.#all) followed.subscription?.close();
    this.#all = [];
  }

  #keep(followed: Followed, result: ReadResult): void {
    const { clock, clockSteps } = this.#context;
    followed.result = result;
    if (result.measurement) followed.warned = ifWarning(result.measurement);
    followed.steppedMs = clockSteps();
    followed.failingSinceMs = result.error ? (followed.failingSinceMs ?? clock.monotonic()) : undefined;
  }

  #take(followed: Followed, result: ReadResult): void {
    const { result: previous, leeway } = followed;
    const nowMs = this.#context.clock.monotonic();
    const throttling = noteThrottling(followed, result, nowMs);
    if (!throttling && leeway && isWithinLeeway(followed, result, nowMs)) {
      const moved = previous?.measurement?.value !== result.measurement?.value;
      leeway.used ||= moved;
      this.#keep(followed, result);
      if (moved) this.#enqueue(VIEW_ONLY);
      return;
    }
    const news = throttling || isNews(followed, result);
    this.#keep(followed, result);
    if (!news) return;
    followed.leeway = undefined;
    this.#enqueue(triggerOf(followed.signal, previous, result));
  }

  #start(signal: Signal, owner: SignalOwner, podSelector: string | undefined): Followed {
    const { metadata, spec, secrets, broken = {} } = owner;
    const fault = Object.hasOwn(broken, signal.name) ? broken[signal.name] : undefined;
    const target = spec.targetRef && { kind: spec.targetRef.kind, name: spec.targetRef.name };
    const { needsPods } = sourceTraits(signal);
    const identity = [signal, secrets, fault, needsPods ? [podSelector, target] : undefined];
    const kept = this.#all.find((followed) => isDeepStrictEqual(followed.identity, identity));
    if (kept) return kept;
    const { intervalMs } = signalTiming(signal);
    const followed: Followed = { signal, identity, intervalMs, maxAgeMs: 0, cached: false, steppedMs: 0 };
    const { namespace = '', name: policy } = metadata;
    if (fault !== undefined) this.#fail(followed, fault);
    else if (!needsPods || podSelector !== undefined)
      this.#subscribe(followed, { namespace, policy, signal: signal.name, podSelector, target }, secrets);
    return followed;
  }

  #fail(followed: Followed, message: string): void {
    const nowMs = this.#context.clock.now();
    const error = { reason: 'InvalidSettings', message };
    this.#keep(followed, { error, trigger: 'start', startedAtMs: nowMs, finishedAtMs: nowMs });
  }

  #subscribe(followed: Followed, requester: Requester, secrets: SourceRequest['secrets']): void {
    const [{ sources, clock }, { signal }] = [this.#context, followed];
    const policy = toSignalPolicy(signal);
    followed.maxAgeMs = policy.maxAgeMs ?? 0;
    const startAfterMs = (cachedUntilMs(policy, this.#checkpoint()) ?? 0) - clock.now();
    const { intervalMs, timeoutMs } = signalTiming(signal);
    const hints = signal.cacheFor === undefined;
    const request = { spec: signal, requester, intervalMs, timeoutMs, startAfterMs, hints, secrets };
    followed.cached = startAfterMs > 0;
    followed.subscription = sources.follow(request, (result) => {
      this.#take(followed, result);
    });
  }

  #latestOf({ signal, result, steppedMs }: Followed): Plain<Reading> | undefined {
    return result && readingOf(signal.name, result, this.#context.clockSteps() - steppedMs);
  }

  #warningsOf({ signal: { name }, warned }: Followed): string[] {
    const known = this.#warnedBySettings.filter(({ signal }) => signal === name).map(({ message }) => message);
    return warned ? [...new Set([...known, ...readWarnings(this.#spec, warned)])] : known;
  }
}

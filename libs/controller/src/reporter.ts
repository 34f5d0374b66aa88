import type { Plain } from '@tideline/contracts';
import type { Outcome, PolicyReport } from '@tideline/contracts/actuator';
import type { PolicyRef } from '@tideline/contracts/evaluation';
import type { PolicyStatus } from '@tideline/api/schema';
import { failureOf } from '@tideline/rpc';
import { STALE, type ScalingEvent } from '@tideline/scaling';
import { backoffMs, type Cancel } from '@tideline/timing';
import { DECISION_LIFE_MS, type Engine } from './engine.ts';
import { confirmEvents, nextEventMs, recordEvent, returnEvents, takeEvents, type EventLog } from './events.ts';

export interface Report {
  ref: Plain<PolicyRef>;
  /** Absent when there are only Events. */
  status: PolicyStatus | undefined;
  events: ScalingEvent[];
  traceId: string;
  traceparent: string;
  /** It tells of an action or an edit, so it is not slowed with the reports of a policy that flaps. */
  important: boolean;
}

/** Delivers one policy's status and Events in the background, merging what comes faster than it should be written. */
export interface Reporter {
  send(report: Report): void;
  /** Sends what is waiting, once, without delay. */
  flush(): Promise<void>;
  /** Drops the status that is waiting, and does not try again one that is on its way. */
  withdraw(): void;
  /** Whether a status is waiting or on its way. */
  readonly busy: boolean;
  /** Whether the last delivery failed. */
  readonly failing: boolean;
  close(): void;
}

const MIN_SPACING_MS = 500;
// A token bucket for the reports that are not important.
const ORDINARY = { burst: 10, refillMs: 5000 };
const RETRY = { firstMs: 250, maxMs: 10_000 };

/** The fence is taken only now, so that the wait for a turn does not use it up. */
async function write({ membership, actuator }: Engine, report: Plain<PolicyReport>): Promise<Plain<Outcome>> {
  const fence = membership.fence(DECISION_LIFE_MS);
  if (!fence) return { failure: { code: STALE, message: 'this observer cannot renew its Lease' }, resourceVersion: '' };
  return actuator
    .report({ ...report, fence })
    .catch((error: unknown) => ({ failure: failureOf(error), resourceVersion: '' }));
}

/** `onWritten` gets the resourceVersion of each status that was stored. */
export function createReporter(engine: Engine, onWritten: (resourceVersion: string) => void): Reporter {
  const { clock, reports, telemetry } = engine;
  const events: EventLog = { series: [], earlier: [] };
  let waiting: Report | undefined;
  // Events that were held back go out under the last report's name.
  let subject: Pick<Report, 'ref' | 'traceparent'> | undefined;
  let sending: Promise<void> | undefined;
  let sendingStatus = false;
  // The report that is on its way, and is to be sent again if that fails.
  let unconfirmed: Report | undefined;
  let notBeforeMs = -Infinity;
  let refilledMs = -Infinity;
  let failures = 0;
  let cancelTimer: Cancel | undefined;
  let closed = false;

  async function deliver(flushing: boolean): Promise<void> {
    const report = waiting;
    const taken = takeEvents(events, clock.monotonic(), flushing);
    if (closed || !subject || (!report && taken.length === 0)) return;
    [waiting, unconfirmed, sendingStatus] = [undefined, report, report !== undefined];
    const { ref: policy, traceparent } = subject;
    const statusJson = report ? JSON.stringify(report.status) : '';
    const outcome = await write(engine, { policy, traceparent, statusJson, events: taken });
    const { failure, resourceVersion, unwrittenEvents = 0 } = outcome;
    sendingStatus = false;
    const nowMs = clock.monotonic();
    if (failure) {
      telemetry.log[failure.code === STALE ? 'debug' : 'warn']({ policy, failure }, 'could not write a status');
      notBeforeMs = nowMs + backoffMs(++failures, RETRY);
      waiting ??= unconfirmed;
      returnEvents(events, taken);
      return;
    }
    failures = 0;
    confirmEvents(events, taken, unwrittenEvents, nowMs);
    notBeforeMs = flushing ? nowMs : nowMs + MIN_SPACING_MS;
    if (report) noteWritten(report, resourceVersion);
  }

  function noteWritten({ important }: Report, resourceVersion: string): void {
    if (!important) refilledMs = Math.max(refilledMs, clock.monotonic()) + ORDINARY.refillMs;
    onWritten(resourceVersion);
  }

  function start(flushing: boolean): Promise<void> {
    const namespace = subject?.ref.namespace ?? '';
    return (sending ??= reports
      .inTurn(namespace, () => deliver(flushing), flushing)
      .finally(() => {
        sending = undefined;
        schedule();
      }));
  }

  function nextStatusMs(): number {
    if (!waiting) return Infinity;
    return waiting.important ? 0 : refilledMs - ORDINARY.refillMs * (ORDINARY.burst - 1);
  }

  function schedule(): void {
    cancelTimer?.();
    cancelTimer = undefined;
    const delayMs = Math.max(notBeforeMs, Math.min(nextStatusMs(), nextEventMs(events))) - clock.monotonic();
    if (sending || closed || delayMs === Infinity) return;
    if (delayMs <= 0) void start(false);
    else cancelTimer = clock.after(delayMs, schedule);
  }

  return {
    send(report) {
      const origin = { traceId: report.traceId, atMs: clock.now() };
      for (const event of report.events) recordEvent(events, event, origin, clock.monotonic());
      waiting = report.status && (waiting?.important ? { ...report, important: true } : report);
      subject = { ref: report.ref, traceparent: report.traceparent };
      // A turn later, so that a flush which follows at once goes first.
      queueMicrotask(schedule);
    },
    async flush() {
      if (sending) await sending;
      await start(true);
    },
    withdraw() {
      waiting = unconfirmed = undefined;
    },
    get busy() {
      return waiting !== undefined || sendingStatus;
    },
    get failing() {
      return failures > 0;
    },
    close() {
      closed = true;
      cancelTimer?.();
    },
  };
}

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

/** Delivers one policy's status and Events in the background, merging what comes faster than it should be written. */
export class Reporter {
  readonly #engine: Engine;
  readonly #onWritten: (resourceVersion: string) => void;
  readonly #events: EventLog = { series: [], earlier: [] };
  #waiting: Report | undefined;
  // Events that were held back go out under the last report's name.
  #subject: Pick<Report, 'ref' | 'traceparent'> | undefined;
  #sending: Promise<void> | undefined;
  #sendingStatus = false;
  // The report that is on its way, and is to be sent again if that fails.
  #unconfirmed: Report | undefined;
  #notBeforeMs = -Infinity;
  #refilledMs = -Infinity;
  #failures = 0;
  #cancelTimer: Cancel | undefined;
  #closed = false;

  /** `onWritten` gets the resourceVersion of each status that was stored. */
  constructor(engine: Engine, onWritten: (resourceVersion: string) => void) {
    this.#engine = engine;
    this.#onWritten = onWritten;
  }

  /** Whether a status is waiting or on its way. */
  get busy(): boolean {
    return this.#waiting !== undefined || this.#sendingStatus;
  }

  /** Whether the last delivery failed. */
  get failing(): boolean {
    return this.#failures > 0;
  }

  send(report: Report): void {
    const { clock } = this.#engine;
    const origin = { traceId: report.traceId, atMs: clock.now() };
    for (const event of report.events) recordEvent(this.#events, event, origin, clock.monotonic());
    this.#waiting = report.status && (this.#waiting?.important ? { ...report, important: true } : report);
    this.#subject = { ref: report.ref, traceparent: report.traceparent };
    // A turn later, so that a flush which follows at once goes first.
    queueMicrotask(() => this.#schedule());
  }

  /** Sends what is waiting, once, without delay. */
  async flush(): Promise<void> {
    if (this.#sending) await this.#sending;
    await this.#start(true);
  }

  /** Drops the status that is waiting, and does not try again one that is on its way. */
  withdraw(): void {
    this.#waiting = this.#unconfirmed = undefined;
  }

  close(): void {
    this.#closed = true;
    this.#cancelTimer?.();
  }

  async #deliver(flushing: boolean): Promise<void> {
    const { clock } = this.#engine;
    const report = this.#waiting;
    const taken = takeEvents(this.#events, clock.monotonic(), flushing);
    if (this.#closed || !this.#subject || (!report && taken.length === 0)) return;
    [this.#waiting, this.#unconfirmed, this.#sendingStatus] = [undefined, report, report !== undefined];
    const { ref: policy, traceparent } = this.#subject;
    const statusJson = report ? JSON.stringify(report.status) : '';
    const outcome = await write(this.#engine, { policy, traceparent, statusJson, events: taken });
    const { failure, resourceVersion, unwrittenEvents = 0 } = outcome;
    const unconfirmed = this.#unconfirmed;
    [this.#unconfirmed, this.#sendingStatus] = [undefined, false];
    const nowMs = clock.monotonic();
    if (failure) {
      const { log } = this.#engine.telemetry;
      log[failure.code === STALE ? 'debug' : 'warn']({ policy, failure }, 'could not write a status');
      this.#notBeforeMs = nowMs + backoffMs(++this.#failures, RETRY);
      this.#waiting ??= unconfirmed;
      returnEvents(this.#events, taken);
      return;
    }
    this.#failures = 0;
    confirmEvents(this.#events, taken, unwrittenEvents, nowMs);
    this.#notBeforeMs = flushing ? nowMs : nowMs + MIN_SPACING_MS;
    if (report) this.#noteWritten(report, resourceVersion);
  }

  #noteWritten({ important }: Report, resourceVersion: string): void {
    if (!important) this.#refilledMs = Math.max(this.#refilledMs, this.#engine.clock.monotonic()) + ORDINARY.refillMs;
    this.#onWritten(resourceVersion);
  }

  #start(flushing: boolean): Promise<void> {
    const namespace = this.#subject?.ref.namespace ?? '';
    return (this.#sending ??= this.#engine.reports
      .inTurn(namespace, () => this.#deliver(flushing), flushing)
      .finally(() => {
        this.#sending = undefined;
        this.#schedule();
      }));
  }

  #nextStatusMs(): number {
    if (!this.#waiting) return Infinity;
    return this.#waiting.important ? 0 : this.#refilledMs - ORDINARY.refillMs * (ORDINARY.burst - 1);
  }

  #schedule(): void {
    const { clock } = this.#engine;
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    const nextMs = Math.min(this.#nextStatusMs(), nextEventMs(this.#events));
    const delayMs = Math.max(this.#notBeforeMs, nextMs) - clock.monotonic();
    if (this.#sending || this.#closed || delayMs === Infinity) return;
    if (delayMs <= 0) void this.#start(false);
    else this.#cancelTimer = clock.after(delayMs, () => this.#schedule());
  }
}

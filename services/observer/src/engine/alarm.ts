import { backoffMs, type Cancel, type Clock } from '@tideline/timing';

/** The one timer of a policy: its next deadline, or its next retry. */
export interface Alarm {
  readonly dueAtMs: number | undefined;
  /** Retries since the last success. */
  readonly failures: number;
  /** Failures keep coming, so ordinary news should wait for the retry. */
  readonly backingOff: boolean;
  /** After a success. `askedAtMs` is the time that the deadline was worked out for. */
  set(dueAtMs: number | undefined, askedAtMs: number): void;
  /** After a failure. */
  retry(): void;
  close(): void;
}

const RETRY = { firstMs: 25, maxMs: 3000 };
const PROMPT_RETRIES = 2;
// Deadlines that fall close together fire together, and so share a call to the decider.
const GRID_MS = 20;
// A deadline that is not in the future would otherwise make a busy loop.
const OVERDUE_DELAY_MS = 1000;

export function createAlarm(clock: Clock, ring: () => void): Alarm {
  let cancel: Cancel | undefined;
  let dueAtMs: number | undefined;
  let failures = 0;
  let backingOff = false;
  let closed = false;

  function fire(): void {
    backingOff = false;
    ring();
  }

  function arm(atMs: number | undefined): void {
    cancel?.();
    dueAtMs = closed ? undefined : atMs;
    cancel = dueAtMs === undefined ? undefined : clock.after(dueAtMs - clock.now(), fire);
  }

  return {
    get dueAtMs() {
      return dueAtMs;
    },
    get failures() {
      return failures;
    },
    get backingOff() {
      return backingOff;
    },
    set(atMs, askedAtMs) {
      failures = 0;
      backingOff = false;
      if (atMs === undefined || atMs === Infinity) arm(undefined);
      else arm(atMs > askedAtMs ? Math.ceil(atMs / GRID_MS) * GRID_MS : askedAtMs + OVERDUE_DELAY_MS);
    },
    retry() {
      arm(clock.now() + backoffMs(++failures, RETRY));
      backingOff = failures > PROMPT_RETRIES;
    },
    close() {
      closed = true;
      arm(undefined);
    },
  };
}

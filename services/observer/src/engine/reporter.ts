import type { Plain } from '@tideline/contracts';
import type { PolicyEvent } from '@tideline/contracts/actuator';
import type { PolicyRef } from '@tideline/contracts/evaluation';
import type { PolicyStatus } from '@tideline/kinds/schema';
import { errorMessage } from '@tideline/telemetry';
import { backoffMs, type Cancel } from '@tideline/timing';
import type { Engine } from './engine.ts';
import { DECISION_LIFE_MS } from './evaluate.ts';

export interface Report {
  ref: Plain<PolicyRef>;
  status: PolicyStatus | undefined;
  events: Plain<PolicyEvent>[];
  traceparent: string;
}

/** Delivers one policy's status and Events, merging those that come faster than they should be written. */
export interface Reporter {
  send(report: Report): void;
  /** Whether everything was delivered long enough ago for the watch to have shown it. */
  settled(): boolean;
  /** Sends what is waiting, once, without delay. */
  flush(): Promise<void>;
  close(): void;
}

const MIN_SPACING_MS = 500;
const ECHO_MS = 2000;
const MAX_WAITING_EVENTS = 5;
const RETRY = { firstMs: 250, maxMs: 10_000 };

function merge(older: Report | undefined, newer: Report): Report {
  if (!older) return newer;
  return {
    ...newer,
    status: newer.status ?? older.status,
    events: [...older.events, ...newer.events].slice(-MAX_WAITING_EVENTS),
  };
}

async function deliver(
  { membership, actuator, telemetry }: Engine,
  { ref, status, events, traceparent }: Report,
): Promise<boolean> {
  const fence = membership.fence(DECISION_LIFE_MS);
  if (!fence) return false;
  const statusJson = status ? JSON.stringify(status) : '';
  const failure = await actuator.report({ policy: ref, fence, traceparent, statusJson, events }).then(
    (outcome) => outcome.failure,
    (error: unknown) => ({ code: 'ActuatorUnavailable', message: errorMessage(error) }),
  );
  if (failure)
    telemetry.log[failure.code === 'Stale' ? 'debug' : 'warn']({ policy: ref, failure }, 'could not write a status');
  return !failure;
}

export function createReporter(engine: Engine): Reporter {
  const { clock } = engine;
  let waiting: Report | undefined;
  let sending: Promise<void> | undefined;
  let cancelPause: Cancel | undefined;
  let failures = 0;
  let deliveredAtMs = -Infinity;
  let closed = false;

  function resume(): void {
    cancelPause?.();
    cancelPause = undefined;
    if (!waiting || sending || closed) return;
    const report = waiting;
    waiting = undefined;
    sending = deliver(engine, report).then((delivered) => {
      sending = undefined;
      deliveredAtMs = clock.monotonic();
      failures = delivered ? 0 : failures + 1;
      if (!delivered) waiting = waiting ? merge(report, waiting) : report;
      if (!closed) cancelPause = clock.after(delivered ? MIN_SPACING_MS : backoffMs(failures, RETRY), resume);
    });
  }

  return {
    send(report) {
      waiting = merge(waiting, report);
      if (!cancelPause) resume();
    },
    settled: () => !waiting && !sending && clock.monotonic() - deliveredAtMs > ECHO_MS,
    async flush() {
      await sending;
      resume();
      await sending;
    },
    close() {
      closed = true;
      cancelPause?.();
    },
  };
}

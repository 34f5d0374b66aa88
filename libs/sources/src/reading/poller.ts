import { sourceNameOf, sourceTraits } from '@tideline/api/sources';
import type { Cancel } from '@tideline/timing';
import type { ReadResult, SourceRequest } from '../hub.ts';
import { messageOf } from '../source-error.ts';
import { nextPollMs, type PollState, type SharedTimers } from './poll-schedule.ts';
import type { ReadMetrics } from './read-metrics.ts';
import { createReader, type ReaderServices } from './reader.ts';

export interface Subscriber {
  intervalMs: number;
  listener: (result: ReadResult) => void;
}

/** One stream of reads, for every signal that asks the same thing. */
export interface Poller {
  join(subscriber: Subscriber, startAfterMs: number): void;
  /** Whether that was the last subscriber. */
  leave(subscriber: Subscriber): boolean;
  hint(): void;
  close(): Promise<void>;
}

export interface PollerServices extends ReaderServices {
  timers: SharedTimers;
  metrics: ReadMetrics;
  random: () => number;
}

function logChange(services: PollerServices, request: SourceRequest, error: ReadResult['error']): void {
  const { namespace, policy, signal } = request.requester;
  const fields = { source: sourceNameOf(request.spec), namespace, policy, signal };
  if (error) services.log.warn({ ...fields, reason: error.reason, error: error.message }, 'cannot read a source');
  else services.log.info(fields, 'a source can be read again');
}

export function createPoller(request: SourceRequest, services: PollerServices): Poller {
  const { clock, metrics } = services;
  const name = sourceNameOf(request.spec);
  const takesHints = request.hints !== false;
  const reader = createReader(request, services, takesHints ? hint : undefined);
  const subscribers = new Set<Subscriber>();
  const sparing = !takesHints || sourceTraits(request.spec).metered;
  const poll: PollState = { intervalMs: Infinity, sparing, lastReadMs: 0, successes: 0, failures: 0 };
  const account = { repaidAtMs: 0 };
  let phase: 'new' | 'idle' | 'reading' | 'closed' = 'new';
  let hintedWhileReading = false;
  let last: ReadResult | undefined;
  let cancelPoll: Cancel | undefined;
  let cancelHint: Cancel | undefined;

  function cancelTimers(): void {
    cancelPoll?.();
    cancelHint?.();
    cancelPoll = cancelHint = undefined;
  }

  function tell(subscriber: Subscriber, result: ReadResult): void {
    try {
      if (subscribers.has(subscriber)) subscriber.listener(result);
    } catch (error) {
      services.log.error({ source: name, error: messageOf(error) }, 'a listener failed on a reading');
    }
  }

  function schedulePoll(dueMs = nextPollMs(poll, clock.monotonic(), services.random)): void {
    cancelPoll?.();
    cancelPoll = services.timers(dueMs, () => {
      metrics.started(name, clock.monotonic() - dueMs);
      void read(last ? 'poll' : 'start', dueMs);
    });
  }

  function finish(result: ReadResult, tookMs: number): void {
    if (phase === 'closed') return;
    const before = last;
    last = result;
    poll.failures = result.error ? poll.failures + 1 : 0;
    // Reads that one stall held up would otherwise stay together for good.
    const overran = clock.monotonic() > poll.lastReadMs + poll.intervalMs;
    poll.successes = result.error || overran ? 0 : poll.successes + 1;
    phase = 'idle';
    schedulePoll();
    // The write behind that hint may have come after the server answered.
    if (hintedWhileReading) hint();
    for (const subscriber of [...subscribers]) tell(subscriber, result);
    metrics.finished(name, result, tookMs);
    if (result.error?.reason !== before?.error?.reason) logChange(services, request, result.error);
  }

  async function read(trigger: ReadResult['trigger'], dueMs?: number): Promise<void> {
    cancelTimers();
    phase = 'reading';
    hintedWhileReading = false;
    const beganMs = clock.monotonic();
    poll.lastReadMs = dueMs ?? beganMs;
    const result = await reader.read(trigger);
    // A read that was held back starts the interval anew, or the next would be due at once.
    if (result.throttled) poll.lastReadMs = clock.monotonic();
    finish(result, clock.monotonic() - beganMs);
  }

  function hint(): void {
    if (phase === 'reading') hintedWhileReading = true;
    if (phase !== 'idle' || cancelHint) return;
    const limiter = services.shareOf(request.requester.namespace).hints;
    const delayMs = limiter.charge(account);
    if (delayMs === 0) void read('hint');
    else cancelHint = limiter.wait(delayMs, () => void read('hint'));
  }

  function catchUp(subscriber: Subscriber): void {
    const known = last;
    if (!known) {
      if (phase === 'idle') void read('start');
    } else if (sparing) {
      queueMicrotask(() => {
        if (last === known) tell(subscriber, known);
      });
    } else if (phase === 'idle') hint();
  }

  return {
    join(subscriber, startAfterMs) {
      subscribers.add(subscriber);
      const faster = subscriber.intervalMs < poll.intervalMs;
      if (faster) poll.intervalMs = subscriber.intervalMs;
      if (phase === 'new') {
        phase = 'idle';
        if (startAfterMs > 0) schedulePoll(clock.monotonic() + startAfterMs);
      } else if (faster && last && phase === 'idle') schedulePoll();
      if (startAfterMs <= 0) catchUp(subscriber);
    },
    leave(subscriber) {
      subscribers.delete(subscriber);
      const left = subscribers.values();
      if (subscriber.intervalMs === poll.intervalMs && !left.some((other) => other.intervalMs === poll.intervalMs)) {
        poll.intervalMs = subscribers.values().reduce((least, other) => Math.min(least, other.intervalMs), Infinity);
      }
      return subscribers.size === 0;
    },
    hint() {
      if (takesHints) hint();
    },
    close() {
      phase = 'closed';
      subscribers.clear();
      cancelTimers();
      return reader.close();
    },
  };
}

import { sourceNameOf, sourceTraits, type SourceName } from '@tideline/api/sources';
import type { Cancel } from '@tideline/timing';
import type { ReadResult, SourceRequest } from '../hub.ts';
import { messageOf } from '../source-error.ts';
import { nextPollMs, type PollState } from './poll-schedule.ts';
import type { ReadMetrics } from './read-metrics.ts';
import { Reader, type ReaderServices } from './reader.ts';
import type { SharedTimers } from './shared-timers.ts';

export interface Subscriber {
  intervalMs: number;
  listener: (result: ReadResult) => void;
}

export interface PollerServices extends ReaderServices {
  timers: SharedTimers;
  metrics: ReadMetrics;
  random: () => number;
}

const NOT_DUE = -1;

function logChange(services: PollerServices, request: SourceRequest, error: ReadResult['error']): void {
  const { namespace, policy, signal } = request.requester;
  const fields = { source: sourceNameOf(request.spec), namespace, policy, signal };
  if (error) services.log.warn({ ...fields, reason: error.reason, error: error.message }, 'cannot read a source');
  else services.log.info(fields, 'a source can be read again');
}

/** One stream of reads, for every signal that asks the same thing. */
export class Poller {
  readonly #request: SourceRequest;
  readonly #services: PollerServices;
  readonly #name: SourceName;
  readonly #reader: Reader;
  readonly #subscribers = new Set<Subscriber>();
  readonly #poll: PollState;
  readonly #account = { repaidAtMs: 0 };
  #phase: 'new' | 'idle' | 'reading' | 'closed' = 'new';
  #hintedWhileReading = false;
  #last: ReadResult | undefined;
  #dueMs = NOT_DUE;
  #cancelHint: Cancel | undefined;

  constructor(request: SourceRequest, services: PollerServices) {
    const takesHints = request.hints !== false;
    const sparing = !takesHints || sourceTraits(request.spec).metered;
    this.#request = request;
    this.#services = services;
    this.#name = sourceNameOf(request.spec);
    this.#reader = new Reader(request, services, takesHints ? this.#hint.bind(this) : undefined);
    this.#poll = { intervalMs: Infinity, sparing, lastReadMs: 0, successes: 0, failures: 0 };
  }

  join(subscriber: Subscriber, startAfterMs: number): void {
    this.#subscribers.add(subscriber);
    const faster = subscriber.intervalMs < this.#poll.intervalMs;
    if (faster) this.#poll.intervalMs = subscriber.intervalMs;
    if (this.#phase === 'new') {
      this.#phase = 'idle';
      if (startAfterMs > 0) this.#schedulePoll(this.#services.clock.monotonic() + startAfterMs);
    } else if (faster && this.#last && this.#phase === 'idle') this.#schedulePoll();
    if (startAfterMs <= 0) this.#catchUp(subscriber);
  }

  /** Whether that was the last subscriber. */
  leave(subscriber: Subscriber): boolean {
    const [subscribers, poll] = [this.#subscribers, this.#poll];
    subscribers.delete(subscriber);
    const left = subscribers.values();
    if (subscriber.intervalMs === poll.intervalMs && !left.some((other) => other.intervalMs === poll.intervalMs)) {
      poll.intervalMs = subscribers.values().reduce((least, other) => Math.min(least, other.intervalMs), Infinity);
    }
    return subscribers.size === 0;
  }

  hint(): void {
    if (this.#request.hints !== false) this.#hint();
  }

  close(): Promise<void> {
    this.#phase = 'closed';
    this.#subscribers.clear();
    this.#cancelTimers();
    return this.#reader.close();
  }

  #cancelTimers(): void {
    this.#services.timers.delete(this.#dueMs, this.#onDue);
    this.#dueMs = NOT_DUE;
    this.#cancelHint?.();
    this.#cancelHint = undefined;
  }

  #tell(subscriber: Subscriber, result: ReadResult): void {
    try {
      if (this.#subscribers.has(subscriber)) subscriber.listener(result);
    } catch (error) {
      this.#services.log.error({ source: this.#name, error: messageOf(error) }, 'a listener failed on a reading');
    }
  }

  #schedulePoll(dueMs = nextPollMs(this.#poll, this.#services.clock.monotonic(), this.#services.random)): void {
    const { timers } = this.#services;
    timers.delete(this.#dueMs, this.#onDue);
    this.#dueMs = dueMs;
    timers.add(dueMs, this.#onDue);
  }

  readonly #onDue = (): void => {
    const { metrics, clock } = this.#services;
    metrics.started(this.#name, clock.monotonic() - this.#dueMs);
    void this.#read(this.#last ? 'poll' : 'start', this.#dueMs);
  };

  #finish(result: ReadResult, tookMs: number): void {
    if (this.#phase === 'closed') return;
    const poll = this.#poll;
    const before = this.#last;
    this.#last = result;
    poll.failures = result.error ? poll.failures + 1 : 0;
    // Reads that one stall held up would otherwise stay together for good.
    const overran = this.#services.clock.monotonic() > poll.lastReadMs + poll.intervalMs;
    poll.successes = result.error || overran ? 0 : poll.successes + 1;
    this.#phase = 'idle';
    this.#schedulePoll();
    // The write behind that hint may have come after the server answered.
    if (this.#hintedWhileReading) this.#hint();
    for (const subscriber of [...this.#subscribers]) this.#tell(subscriber, result);
    this.#services.metrics.finished(this.#name, result, tookMs);
    if (result.error?.reason !== before?.error?.reason) logChange(this.#services, this.#request, result.error);
  }

  async #read(trigger: ReadResult['trigger'], dueMs?: number): Promise<void> {
    const { clock } = this.#services;
    this.#cancelTimers();
    this.#phase = 'reading';
    this.#hintedWhileReading = false;
    const beganMs = clock.monotonic();
    this.#poll.lastReadMs = dueMs ?? beganMs;
    const result = await this.#reader.read(trigger);
    // A read that was held back starts the interval anew, or the next would be due at once.
    if (result.throttled) this.#poll.lastReadMs = clock.monotonic();
    this.#finish(result, clock.monotonic() - beganMs);
  }

  #hint(): void {
    if (this.#phase === 'reading') this.#hintedWhileReading = true;
    if (this.#phase !== 'idle' || this.#cancelHint) return;
    const limiter = this.#services.shareOf(this.#request.requester.namespace).hints;
    const delayMs = limiter.charge(this.#account);
    if (delayMs === 0) void this.#read('hint');
    else this.#cancelHint = limiter.wait(delayMs, () => void this.#read('hint'));
  }

  #catchUp(subscriber: Subscriber): void {
    const known = this.#last;
    if (!known) {
      if (this.#phase === 'idle') void this.#read('start');
    } else if (this.#poll.sparing) {
      queueMicrotask(() => {
        if (this.#last === known) this.#tell(subscriber, known);
      });
    } else if (this.#phase === 'idle') this.#hint();
  }
}

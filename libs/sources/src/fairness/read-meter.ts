import { AsyncLocalStorage } from 'node:async_hooks';
import type { Clock } from '@tideline/timing';
import type { NamespaceShare, Stage } from './namespace-share.ts';

/** How a signal's last read went, which decides where its next one queues. */
export interface ReadHistory {
  failed: boolean;
  processorMs: number;
}

const HEAVY_MS = 5;
const CALLS_PER_HTTP_REQUEST = 3;
const RECEIVED_BYTES_PER_MS = 32 * 1024;
// One long stretch on the main thread delays others more than many short ones.
const LONG_STRETCH_MS = 20;
const LONG_STRETCH_WEIGHT = 4;

const isHeavy = (last: ReadHistory): boolean => last.failed || last.processorMs >= HEAVY_MS;

/** The stage that a signal's next read must pass before its meter is started. */
export const startingStage = (last: ReadHistory): Stage => (isHeavy(last) ? 'startHeavy' : 'start');

const meters = new AsyncLocalStorage<ReadMeter>();

/** The meter of the read that led to this call. */
export function currentMeter(): ReadMeter | undefined {
  return meters.getStore();
}

/** The processor time that the calling thread has used. */
export function threadTimeMs(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

interface Stopwatch {
  during<T>(wait: Promise<T>): Promise<T>;
  elapsedMs: () => number;
}

/** Requests of one read can wait side by side, and such time counts once. */
function createStopwatch(nowMs: () => number): Stopwatch {
  let [waits, sinceMs, totalMs] = [0, 0, 0];
  return {
    during(wait) {
      if (waits++ === 0) sinceMs = nowMs();
      return wait.finally(() => {
        if (--waits === 0) totalMs += nowMs() - sinceMs;
      });
    },
    elapsedMs: () => totalMs + (waits > 0 ? nowMs() - sinceMs : 0),
  };
}

/**
 * Charges one read to its namespace, and holds it back while the namespace has overspent. The HTTP transport and the
 * brokers' sessions find it with `currentMeter`, so a source needs to do nothing. A wait ends when its signal aborts.
 * Methods that may wait return undefined when they need not.
 */
export class ReadMeter {
  /** The last parse is added only after the read has ended. */
  readonly spent: ReadHistory = { failed: false, processorMs: 0 };
  readonly #share: NamespaceShare;
  readonly #clock: Clock;
  readonly #heavy: boolean;
  readonly #expectedMs: number;
  #measuring = false;
  #held: Stopwatch | undefined;
  #paused: Stopwatch | undefined;

  constructor(share: NamespaceShare, clock: Clock, last: ReadHistory) {
    this.#share = share;
    this.#clock = clock;
    this.#heavy = isHeavy(last);
    this.#expectedMs = this.#heavy ? Math.floor(last.processorMs) : 0;
  }

  /** Takes room for the read, which is given back with `end`. */
  start(): void {
    this.#share.calls.take(1);
    this.#count(1);
  }

  /** Makes this the current meter of all that `read` leads to. */
  run<Result>(read: (signal: AbortSignal) => Result, signal: AbortSignal): Result {
    return meters.run(this, read, signal);
  }

  end(): void {
    this.#count(-1);
  }

  /** Waits for room for a reply of up to this size. Returns what gives the room back. */
  async reserve(bytes: number, signal: AbortSignal): Promise<() => void> {
    const { inUse } = this.#share;
    await this.#pass('receive', signal, () => (inUse.bytes += bytes));
    return () => void (inUse.bytes -= bytes);
  }

  /**
   * Waits until a reply may be parsed, and charges for all that its caller then does without waiting for anything:
   * decompressing, decoding, parsing and searching. Call it from within a promise's callback.
   */
  beginParse(signal: AbortSignal): Promise<void> | undefined {
    const waiting = this.#pass('parse', signal);
    if (waiting) return waiting.then(this.#measure.bind(this));
    this.#measure();
    return undefined;
  }

  /** Runs a job that holds this many bytes on another thread, one at a time for the namespace. */
  async offload<T extends { processorMs: number }>(
    bytes: number,
    signal: AbortSignal,
    job: () => Promise<T>,
  ): Promise<T> {
    const { inUse } = this.#share;
    inUse.bytes += bytes;
    try {
      await this.#pass('thread', signal, () => (inUse.thread = true));
      // Another namespace's job may be ahead, which is no slowness of this server's, and no overspending either.
      const result = await this.#pausedDuring(job()).finally(() => (inUse.thread = false));
      this.#charge(result.processorMs);
      return result;
    } finally {
      inUse.bytes -= bytes;
    }
  }

  chargeHttpRequest(): void {
    this.#share.calls.take(CALLS_PER_HTTP_REQUEST);
  }

  /** For a client that parses as the bytes come in, where the time cannot be told from other namespaces'. */
  chargeReceived(bytes: number): void {
    this.#charge(bytes / RECEIVED_BYTES_PER_MS);
  }

  /** How long the read was held back so far, because its namespace had overspent. */
  heldMs(): number {
    return this.#held?.elapsedMs() ?? 0;
  }

  /** All its waiting, and its time with the other thread. None of it counts toward the read's timeout. */
  pausedMs(): number {
    return this.#paused?.elapsedMs() ?? 0;
  }

  #count(sign: 1 | -1): void {
    const { inUse } = this.#share;
    inUse.reads += sign;
    inUse.heavyReads += this.#heavy ? sign : 0;
    inUse.expectedMs += sign * this.#expectedMs;
  }

  #charge(usedMs: number): void {
    this.spent.processorMs += usedMs;
    this.#share.processorMs.take(usedMs);
  }

  #measure(): void {
    if (this.#measuring) return;
    this.#measuring = true;
    const startMs = threadTimeMs();
    // From within a promise's callback, the next tick comes once no more of them are left to run.
    process.nextTick(() => {
      const usedMs = threadTimeMs() - startMs;
      this.#measuring = false;
      this.#charge(usedMs + Math.max(0, usedMs - LONG_STRETCH_MS) * (LONG_STRETCH_WEIGHT - 1));
    });
  }

  #pausedDuring<T>(wait: Promise<T>): Promise<T> {
    return (this.#paused ??= createStopwatch(() => this.#clock.monotonic())).during(wait);
  }

  /** Calls `take` in the very moment that the stage is open. */
  #pass(stage: Stage, signal: AbortSignal, take?: () => void): Promise<void> | undefined {
    signal.throwIfAborted();
    if (this.#share.isOpen(stage)) return void take?.();
    const { promise, resolve, reject } = Promise.withResolvers<undefined>();
    const giveUp = (): void => {
      leave();
      reject(signal.reason);
    };
    const leave = this.#share.enqueue(stage, () => {
      signal.removeEventListener('abort', giveUp);
      take?.();
      resolve(undefined);
    });
    signal.addEventListener('abort', giveUp);
    return (this.#held ??= createStopwatch(() => this.#share.heldMs())).during(this.#pausedDuring(promise));
  }
}

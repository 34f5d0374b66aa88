import type { Cancel, Clock } from '@tideline/timing';
import { createHintLimiter, type HintLimiter } from './hint-limiter.ts';
import { createTokenBucket, type TokenBucket } from './token-bucket.ts';

/** What the reads of one namespace may use. docs/limits.md states these. */
export const LIMITS = {
  processorMs: { perSecond: 200, burst: 250 },
  /** A read takes one, and each of its HTTP requests three more. */
  calls: { perSecond: 5000, burst: 20_000 },
  readsInFlight: 1024,
  bytesInFlight: 16 * 2 ** 20,
};

/**
 * What a read can wait for, in the order in which waiters are served: to parse a reply, to use the parser thread, to
 * take in a large reply, and to start. A heavy read is one that failed or was costly the last time.
 */
const STAGES = ['parse', 'thread', 'receive', 'start', 'startHeavy'] as const;
export type Stage = (typeof STAGES)[number];

/** What a namespace holds right now. */
export interface InUse {
  reads: number;
  heavyReads: number;
  /** What the heavy reads under way cost the last time. */
  expectedMs: number;
  bytes: number;
  thread: boolean;
}

/** One namespace's share of the observer. */
export interface NamespaceShare {
  processorMs: TokenBucket;
  calls: TokenBucket;
  inUse: InUse;
  hints: HintLimiter;
  /** Whether a newcomer may pass a stage now, without overtaking anyone. */
  isOpen(stage: Stage): boolean;
  /** Calls `pass` when the stage is open and those before have passed. */
  enqueue(stage: Stage, pass: () => void): Cancel;
  /** A clock that runs while a limit holds waiters back, and not while the process is merely busy. */
  heldMs(): number;
  /** Whether it is as good as new. */
  isIdle(): boolean;
}

// Waiters are let through in small groups, so that other namespaces' work gets in between.
const SERVED_AT_ONCE = 32;
const SERVE_EVERY_MS = 4;
// A busy event loop takes few turns, in which the groups must be larger to keep up.
const MOST_MISSED_TURNS = 8;
const LONGEST_REST_MS = 1000;

function createShare(clock: Clock): NamespaceShare {
  const processorMs = createTokenBucket(clock, LIMITS.processorMs);
  const calls = createTokenBucket(clock, LIMITS.calls);
  const inUse: InUse = { reads: 0, heavyReads: 0, expectedMs: 0, bytes: 0, thread: false };
  const queues = new Map(STAGES.map((stage) => [stage, new Set<() => void>()]));
  let [waiting, heldMs] = [0, 0];
  let cancelTimer: Cancel | undefined;

  const mayStart = (): boolean => inUse.reads < LIMITS.readsInFlight && calls.balance() > 0;
  const hasRoom: Record<Stage, () => boolean> = {
    parse: () => true,
    thread: () => !inUse.thread,
    receive: () => inUse.bytes < LIMITS.bytesInFlight,
    start: mayStart,
    // Reads of a server that hangs leave half of the places to the namespace's healthy ones.
    startHeavy: () =>
      mayStart() && inUse.heavyReads < LIMITS.readsInFlight / 2 && processorMs.balance() > inUse.expectedMs,
  };
  const mayPass = (stage: Stage): boolean => hasRoom[stage]() && processorMs.balance() > 0;

  /** Returns whether a limit kept anyone waiting. */
  function serve(groupSize: number): boolean {
    let refused = false;
    for (const [stage, queue] of queues) {
      // What a parse costs is known only after it, so one is let through at a time.
      for (const pass of queue.values().take(stage === 'parse' ? 1 : groupSize)) {
        const open = mayPass(stage);
        refused ||= !open;
        if (!open) break;
        queue.delete(pass);
        waiting--;
        pass();
      }
    }
    return refused;
  }

  function serveSoon(): void {
    if (waiting === 0 || cancelTimer) return;
    const debtMs = processorMs.repaidInMs();
    const delayMs = Math.min(Math.max(queues.get('parse')?.size ? 0 : SERVE_EVERY_MS, debtMs), LONGEST_REST_MS);
    const dueMs = clock.monotonic() + delayMs;
    cancelTimer = clock.after(delayMs, () => {
      cancelTimer = undefined;
      const missed = Math.min(MOST_MISSED_TURNS, Math.max(0, Math.floor((clock.monotonic() - dueMs) / SERVE_EVERY_MS)));
      if (serve(SERVED_AT_ONCE * (1 + missed)) || debtMs > 0) heldMs += delayMs;
      serveSoon();
    });
  }

  return {
    heldMs: () => heldMs,
    processorMs,
    calls,
    inUse,
    hints: createHintLimiter(clock),
    isOpen: (stage) => queues.get(stage)?.size === 0 && mayPass(stage),
    enqueue(stage, pass) {
      queues.get(stage)?.add(pass);
      waiting++;
      serveSoon();
      return () => {
        if (!queues.get(stage)?.delete(pass) || --waiting > 0) return;
        cancelTimer?.();
        cancelTimer = undefined;
      };
    },
    isIdle: () => waiting + inUse.reads + inUse.bytes === 0 && processorMs.isFull() && calls.isFull(),
  };
}

/** Gives each namespace its share. Idle shares are forgotten, so do not keep one beyond a read. */
export function createShares(clock: Clock): (namespace: string) => NamespaceShare {
  const shares = new Map<string, NamespaceShare>();
  let sweepAtSize = 256;

  function sweep(): void {
    for (const [namespace, share] of shares) if (share.isIdle()) shares.delete(namespace);
    sweepAtSize = Math.max(256, 2 * shares.size);
  }

  return (namespace) => {
    const known = shares.get(namespace);
    if (known) return known;
    if (shares.size >= sweepAtSize) sweep();
    const share = createShare(clock);
    shares.set(namespace, share);
    return share;
  };
}

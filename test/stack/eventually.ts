import { setTimeout as sleep } from 'node:timers/promises';

export interface WaitOptions {
  /** Default 60 s. */
  timeoutMs?: number;
  /** Default 100 ms. */
  intervalMs?: number;
}

/** Calls `check` until it neither throws nor returns `false`, and gives its result. On time-out, throws its last error. */
export async function eventually<T>(check: () => T | Promise<T>, options: WaitOptions = {}): Promise<T> {
  const { timeoutMs = 60_000, intervalMs = 100 } = options;
  const deadlineMs = performance.now() + timeoutMs;
  for (;;) {
    try {
      const result = await check();
      if (result !== false) return result;
      throw new Error(`still false after ${timeoutMs} ms: ${check.toString()}`);
    } catch (error) {
      if (performance.now() >= deadlineMs) throw error;
    }
    await sleep(intervalMs);
  }
}

/** Shows that something does not happen: fails as soon as `check` throws or returns `false` within `forMs`. */
export async function consistently(check: () => unknown, forMs: number): Promise<void> {
  const deadlineMs = performance.now() + forMs;
  do {
    if ((await check()) === false) throw new Error(`became false: ${check.toString()}`);
    await sleep(100);
  } while (performance.now() < deadlineMs);
}

import type { IncomingMessage } from 'node:http';
import type { Clock } from '@tideline/timing';
import { invalid, limited, type Answer } from './answer.ts';

// A workflow_job delivery is some tens of KiB.
const MAX_BODY_BYTES = 1024 * 1024;
const MAX_BUFFERED_BYTES = 32 * MAX_BODY_BYTES;

// A matrix makes at most 256 jobs, so the burst takes several at once.
const BURST = 1000;
const DELIVERIES_PER_SECOND = 50;
const REFILL_MS = (BURST / DELIVERIES_PER_SECOND) * 1000;

/** Reads bodies within a limit for each, and one for all that are arriving: none is authenticated until it ends. */
export function createBodyReader(): (request: IncomingMessage) => Promise<Buffer | Answer> {
  const tooLarge = invalid(413, 'the body is over 1 MiB');
  let bufferedBytes = 0;
  return async (request) => {
    if (Number(request.headers['content-length']) > MAX_BODY_BYTES) return tooLarge;
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        size += chunk.length;
        bufferedBytes += chunk.length;
        if (size > MAX_BODY_BYTES) return tooLarge;
        if (bufferedBytes > MAX_BUFFERED_BYTES) return limited('too many deliveries are arriving at once');
        chunks.push(chunk);
      }
      return Buffer.concat(chunks, size);
    } catch {
      return invalid(400, 'the body did not arrive whole');
    } finally {
      bufferedBytes -= size;
    }
  };
}

/** A token bucket for each key. Only signed deliveries draw on it, so a stranger cannot use a policy's share up. */
export function createRateLimiter(clock: Clock): (key: string) => boolean {
  const buckets = new Map<string, { tokens: number; atMs: number }>();
  return (key) => {
    const atMs = clock.monotonic();
    const bucket = buckets.get(key) ?? { tokens: BURST, atMs };
    const tokens = Math.min(BURST, bucket.tokens + ((atMs - bucket.atMs) / 1000) * DELIVERIES_PER_SECOND);
    const allowed = tokens >= 1;
    buckets.delete(key);
    // Oldest first; a bucket that has filled up again is the same as none.
    for (const [oldKey, old] of buckets) {
      if (atMs - old.atMs < REFILL_MS) break;
      buckets.delete(oldKey);
    }
    buckets.set(key, { tokens: allowed ? tokens - 1 : tokens, atMs });
    return allowed;
  };
}

import type { Clock } from '@tideline/timing';
import type { HttpReply } from '../http-client/index.ts';
import { SourceError } from '../source-error.ts';

/** Keeps a token quiet for as long as GitHub asks. Calls made meanwhile can get it banned. */
export interface RateLimit {
  /** Throws while the limit holds. */
  check(): void;
  /** Throws if this reply is a refusal because of a limit. */
  note(reply: HttpReply): void;
}

const UNSTATED_WAIT_MS = 60_000;
const LONGEST_WAIT_MS = 3_600_000;

function statedWaitMs({ headers }: HttpReply, nowMs: number): number | undefined {
  const retryAfter = Number(headers['retry-after']);
  if (retryAfter >= 0) return retryAfter * 1000;
  if (headers['x-ratelimit-remaining'] !== '0') return undefined;
  const resetAt = Number(headers['x-ratelimit-reset']);
  return Number.isFinite(resetAt) ? resetAt * 1000 - nowMs : UNSTATED_WAIT_MS;
}

export function createRateLimit(clock: Clock): RateLimit {
  let untilMs = 0;
  const refusal = (): SourceError =>
    new SourceError('RateLimited', `GitHub's rate limit holds until ${new Date(untilMs).toISOString()}`);

  return {
    check() {
      if (clock.now() < untilMs) throw refusal();
    },
    note(reply) {
      const waitMs = statedWaitMs(reply, clock.now());
      const refused =
        reply.status === 429 || (reply.status === 403 && (waitMs !== undefined || /rate limit/i.test(reply.text)));
      if (!refused && waitMs === undefined) return;
      untilMs = Math.max(untilMs, clock.now() + Math.min(waitMs ?? UNSTATED_WAIT_MS, LONGEST_WAIT_MS));
      if (refused) throw refusal();
    },
  };
}

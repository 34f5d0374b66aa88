import type { Clock } from '@tideline/timing';

export interface IssuedToken {
  token: string;
  lifetimeMs: number;
}

/** An access token that is renewed shortly before it expires, once for all who wait for it. */
export interface ExpiringToken {
  get(): Promise<string>;
  /** Forgets a token that the server refused. */
  reject(token: string): void;
}

const ISSUE_TIMEOUT_MS = 10_000;
const RENEW_EARLY_MS = 60_000;

export function createExpiringToken(clock: Clock, issue: (signal: AbortSignal) => Promise<IssuedToken>): ExpiringToken {
  let held: { token: string; renewAtMs: number } | undefined;
  let pending: Promise<string> | undefined;

  async function renew(): Promise<string> {
    // It has its own deadline, because it outlives the read that began it.
    const { token, lifetimeMs } = await issue(AbortSignal.timeout(ISSUE_TIMEOUT_MS));
    held = { token, renewAtMs: clock.monotonic() + Math.max(lifetimeMs / 2, lifetimeMs - RENEW_EARLY_MS) };
    return token;
  }

  return {
    get() {
      if (held && clock.monotonic() < held.renewAtMs) return Promise.resolve(held.token);
      return (pending ??= renew().finally(() => (pending = undefined)));
    },
    reject(token) {
      if (held?.token === token) held = undefined;
    },
  };
}

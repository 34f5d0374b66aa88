import { hasStatus, SECRETS, type KubeClient } from '@tideline/kube';
import type { Clock } from '@tideline/timing';
import { messageOf, SourceError } from '../source-error.ts';

export type SecretData = Readonly<Record<string, string>>;

/** One Secret, fetched by `get` and kept briefly. */
export interface CachedSecret {
  /** Base64 values. The same object is returned for as long as the Secret is unchanged. */
  data(): Promise<SecretData>;
  /** A login failed: the next caller waits for a fresh copy. */
  doubt(): void;
  close(): void;
}

// Past the first age a copy is renewed in the background; past the second, the reader waits for the new one.
const RENEW_AFTER_MS = 30_000;
const WAIT_AFTER_MS = 60_000;
const MIN_GAP_MS = 1000;
const GET_TIMEOUT_MS = 2000;

export function createCachedSecret(
  client: Pick<KubeClient, 'get'>,
  clock: Clock,
  secret: { namespace: string; name: string },
): CachedSecret {
  const label = `Secret ${secret.namespace}/${secret.name}`;
  let known: SecretData | SourceError = new SourceError('SecretUnavailable', `${label} has not been read`);
  let askedAtMs = -Infinity;
  let doubted = false;
  let outage = false;
  let fetching: Promise<void> | undefined;

  async function fetch(): Promise<void> {
    try {
      const found = await client.get<{ data?: SecretData }>(SECRETS, secret, { timeoutMs: GET_TIMEOUT_MS });
      const data = found?.data ?? {};
      outage = false;
      if (!found) known = new SourceError('SecretMissing', `${label} does not exist`);
      else if (known instanceof Error || JSON.stringify(known) !== JSON.stringify(data)) known = data;
    } catch (error) {
      // Access that was taken away is an answer; anything else leaves the last copy in use.
      outage = !hasStatus(error, 403);
      if (!outage || known instanceof Error) {
        known = new SourceError('SecretUnavailable', `cannot read ${label}: ${messageOf(error)}`);
      }
    } finally {
      askedAtMs = clock.monotonic();
      doubted = false;
      fetching = undefined;
    }
  }

  return {
    async data() {
      const ageMs = clock.monotonic() - askedAtMs;
      const unusable = known instanceof Error;
      if (ageMs >= (unusable || doubted ? MIN_GAP_MS : RENEW_AFTER_MS)) fetching ??= fetch();
      if (unusable || (!outage && (doubted || ageMs >= WAIT_AFTER_MS))) await fetching;
      if (known instanceof Error) throw known;
      return known;
    },
    doubt() {
      doubted = true;
    },
    close: () => undefined,
  };
}

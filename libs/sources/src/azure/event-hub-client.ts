import type { AzureIdentity } from '@tideline/api/sources';
import { mapLimited } from '@tideline/timing';
import { leaseLimiter } from '../cloud/cloud-client.ts';
import { signInContextOf } from '../cloud/identity.ts';
import type { SourceContext } from '../factory.ts';
import { createSession, type Session } from '../network/session.ts';
import { SourceError } from '../source-error.ts';
import { openAmqpRequests, type AmqpRequest } from './amqp-requests.ts';
import type { MessagingConnection } from './connection-string.ts';
import { leaseEntraToken } from './entra-token.ts';

export interface Partition {
  id: string;
  /** The sequence number of the last event ever added, or -1. */
  last: number;
  /** How many events it still holds. */
  retained: number;
}

export interface EventHubClient {
  partitions(signal: AbortSignal): Promise<Partition[]>;
  close(): void;
}

interface Connected {
  request: AmqpRequest;
  /** When the connection last showed its token. */
  claimedAtMs: number;
}

const MAX_PARTITIONS = 2000;
const PARTITIONS_AT_ONCE = 16;
const READS_PER_SECOND = 10;
// The service drops a connection when the token that it last showed expires, and a token may have five minutes left.
const CLAIM_EVERY_MS = 120_000;

function connectTo({ hostname: host, port, protocol }: URL, { clock, guard }: SourceContext): Session<Connected> {
  const secure = protocol === 'https:';
  return createSession({
    clock,
    guard,
    async open(link) {
      const socket = await link.connect(
        { host, port: Number(port) || (secure ? 5671 : 5672) },
        secure ? {} : undefined,
      );
      return { request: openAmqpRequests(socket, host, link), claimedAtMs: -Infinity };
    },
  });
}

function idsOf(hub: unknown): string[] {
  const ids = (hub as { partition_ids?: unknown } | undefined)?.partition_ids;
  const isId = (id: unknown): id is string => typeof id === 'string' && /^\w{1,16}$/.test(id);
  if (Array.isArray(ids) && ids.length > 0 && ids.length <= MAX_PARTITIONS && ids.every(isId)) return ids;
  throw new SourceError('InvalidReply', "the reply does not list the hub's partitions");
}

function partitionOf(id: string, reply: unknown): Partition {
  const fields = (reply ?? {}) as Record<string, unknown>;
  const { begin_sequence_number: first, last_enqueued_sequence_number: last, is_partition_empty: empty } = fields;
  if (typeof first !== 'number' || typeof last !== 'number') {
    throw new SourceError('InvalidReply', `the reply has no sequence numbers for partition ${id}`);
  }
  return { id, last, retained: empty === true ? 0 : Math.max(0, last - Math.max(0, first) + 1) };
}

/** Over AMQP, where the right Listen is enough. */
export function openEventHubClient(
  { url, sharedAccessToken, hub }: MessagingConnection & { hub: string },
  settings: AzureIdentity & { connectionString?: string },
  context: SourceContext,
): EventHubClient {
  const { connectionString, serviceAccountName, clientId, tenantId } = settings;
  const { clock, pool, requester } = context;
  const entra = sharedAccessToken
    ? undefined
    : leaseEntraToken('Event Hubs', { url }, settings, signInContextOf(context));
  const login = [requester.namespace, connectionString, serviceAccountName, clientId, tenantId];
  const session = pool.acquire(['eventHubs', url.href, hub, login], () => connectTo(url, context));
  const limiter = leaseLimiter({ account: url.origin, callsPerSecond: READS_PER_SECOND }, context);
  const audience = `sb://${url.host}/${hub}`;

  async function describe(connected: Connected, token: string): Promise<Partition[]> {
    if (clock.monotonic() - connected.claimedAtMs >= CLAIM_EVERY_MS) {
      const type = entra ? 'jwt' : 'servicebus.windows.net:sastoken';
      await connected.request('$cbs', { operation: 'put-token', name: `${audience}/$management`, type }, token);
      connected.claimedAtMs = clock.monotonic();
    }
    const read = (properties: Record<string, string>): Promise<unknown> =>
      connected.request('$management', { operation: 'READ', name: hub, security_token: token, ...properties });
    return mapLimited(idsOf(await read({ type: 'com.microsoft:eventhub' })), PARTITIONS_AT_ONCE, async (id) =>
      partitionOf(id, await read({ type: 'com.microsoft:partition', partition: id })),
    );
  }

  return {
    async partitions(signal) {
      await limiter.value.admit(context.timeoutMs / 2, signal);
      const token = sharedAccessToken?.(audience, clock.now()) ?? (await entra?.value.get())?.token ?? '';
      context.conceal(token);
      try {
        const partitions = await session.value.use(signal, (connected) => describe(connected, token));
        limiter.value.accepted();
        return partitions;
      } catch (error) {
        const reason = error instanceof SourceError && error.reason;
        if (reason === 'RateLimited') limiter.value.pause();
        if (reason === 'AuthenticationFailed') entra?.value.doubt();
        throw error;
      }
    },
    close() {
      for (const lease of [entra, session, limiter]) lease?.release();
    },
  };
}

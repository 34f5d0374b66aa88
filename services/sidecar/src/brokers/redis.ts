import { Redis } from 'ioredis';
import type { SinkSettings } from '../settings.ts';
import { CONNECT_TIMEOUT_MS, createConnection, type Connection } from './connection.ts';
import { tlsOptions } from './tls.ts';

type RedisSettings = NonNullable<SinkSettings['redis']>;

const COMMAND_TIMEOUT_MS = 15_000;

function createClient({ address, database, username, password, tls }: RedisSettings): Redis {
  const url = URL.parse(address.includes('://') ? address : `redis://${address}`);
  if (url?.protocol !== 'redis:' || url.password || url.pathname.length > 1) {
    throw new Error('redis.address: write host:port, and set the login, database and tls in their own fields');
  }
  const { hostname, port } = url;
  return new Redis({
    host: hostname.replace(/^\[|\]$/g, ''),
    port: Number(port || 6379),
    db: database ?? 0,
    username,
    password,
    tls: tls && tlsOptions(tls),
    protocol: 2,
    lazyConnect: true,
    connectTimeout: CONNECT_TIMEOUT_MS,
    socketTimeout: COMMAND_TIMEOUT_MS,
    // Callers retry. A client that did so too would repeat writes behind their backs.
    retryStrategy: null,
    maxRetriesPerRequest: 0,
  });
}

export function connectRedis(settings: RedisSettings): Connection<Redis> {
  return createConnection(
    async (lost) => {
      const client = createClient(settings);
      // A failed connect() says only that the connection closed; the event says why.
      let cause: unknown;
      client.on('error', (error) => (cause ??= error));
      client.on('end', lost);
      await client.connect().catch((error: unknown) => (cause ??= error));
      if (cause === undefined) return client;
      client.disconnect();
      throw cause as Error;
    },
    (client) => {
      client.disconnect();
    },
  );
}

import { JetStreamApiError } from '@nats-io/jetstream';
import { connect, credsAuthenticator, type NatsConnection } from '@nats-io/transport-node';
import type { SourceSettings } from '../settings.ts';
import { CONNECT_TIMEOUT_MS, createConnection, type Connection } from './connection.ts';
import { tlsOptions } from './tls.ts';

type NatsSettings = Omit<NonNullable<SourceSettings['nats']>, 'stream'>;

export function hasApiCode(error: unknown, code: number): boolean {
  return error instanceof JetStreamApiError && error.code === code;
}

export function connectNats(
  { url, username, password, token, credentials, tls }: NatsSettings,
  prepare?: (connection: NatsConnection) => Promise<void>,
): Connection<NatsConnection> {
  return createConnection(
    async (lost) => {
      const connection = await connect({
        servers: url.split(',').map((server) => server.trim()),
        user: username,
        pass: password,
        token,
        ...(credentials && { authenticator: credsAuthenticator(Buffer.from(`${credentials}\n`)) }),
        ...(tls && { tls: tlsOptions(tls) as object }),
        timeout: CONNECT_TIMEOUT_MS,
        pingInterval: 15_000,
        reconnect: false,
      });
      void connection.closed().then(lost);
      try {
        await prepare?.(connection);
        return connection;
      } catch (error) {
        await connection.close();
        throw error;
      }
    },
    (connection) => connection.drain(),
  );
}

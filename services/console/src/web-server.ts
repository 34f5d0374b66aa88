import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { isLoopback, joinHostPort, readTlsFiles, type RunningService, type TlsFiles } from '@tideline/rpc';
import { errorMessage, type Logger } from '@tideline/telemetry';
import type { ConsoleOptions } from './options.ts';

const LIMITS = { headersTimeout: 10_000, requestTimeout: 10_000, maxHeaderSize: 64 * 1024 };
const MAX_CONNECTIONS = 1000;

function serveTls({ certFile, keyFile }: TlsFiles, routes: RequestListener, log: Logger): Server {
  let pem = readTlsFiles({ certFile, keyFile });
  const server = createSecureServer({ ...LIMITS, ...pem }, routes);
  // Before the handshake, so that a renewed certificate needs neither a timer nor a restart.
  return server.prependListener('connection', () => {
    try {
      const known = pem;
      pem = readTlsFiles({ certFile, keyFile }, known);
      if (pem !== known) server.setSecureContext(pem);
    } catch (error) {
      log.warn({ error }, 'keeping the previous certificate');
    }
  });
}

export async function startWebServer(
  routes: RequestListener,
  { listen: { host, port, tls, allowInsecure }, telemetry }: ConsoleOptions,
): Promise<RunningService> {
  if (!tls && !allowInsecure && !isLoopback(host))
    throw new Error(`refusing to listen on ${host} without TLS: give --tls-dir, or --allow-insecure behind a proxy`);
  const server = tls ? serveTls(tls, routes, telemetry.log) : createServer(LIMITS, routes);
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, host), 'listening').catch((cause: unknown) => {
    throw new Error(`cannot listen on ${joinHostPort(host, port)}: ${errorMessage(cause)}`);
  });
  return {
    address: `${tls ? 'https' : 'http'}://${joinHostPort(host, (server.address() as AddressInfo).port)}`,
    ready: () => server.listening,
    async stop() {
      // Every request is a read that the page repeats, so none is worth waiting for.
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

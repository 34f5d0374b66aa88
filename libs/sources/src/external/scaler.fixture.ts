import { EventEmitter, on, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createSecureServer, createServer, type Http2Session } from 'node:http2';
import type { AddressInfo } from 'node:net';
import type { ServiceImpl } from '@connectrpc/connect';
import { connectNodeAdapter } from '@connectrpc/connect-node';
import { ExternalScaler } from '@tideline/contracts/external/external/externalscaler';
import type { Certificates } from '@tideline/test/servers';
import { onTestFinished } from 'vitest';

export interface Scaler {
  port: number;
  address: string;
  /** How many StreamIsActive calls are open. */
  listeners(): number;
  push(active: boolean): void;
}

/** A scaler on Connect, which shares no code with the gRPC client under test. With certificates it wants one back. */
export async function serveScaler(
  methods: Partial<ServiceImpl<typeof ExternalScaler>>,
  certificates?: Certificates,
): Promise<Scaler> {
  const pushes = new EventEmitter();
  const handler = connectNodeAdapter({
    routes: (router) =>
      router.service(ExternalScaler, {
        isActive: () => ({ result: false }),
        getMetricSpec: () => ({ metricSpecs: [{ metricName: 'queue', targetSize: 10n }] }),
        getMetrics: () => ({ metricValues: [{ metricValue: 0n }] }),
        async *streamIsActive(_ref, { signal }) {
          for await (const [result] of on(pushes, 'push', { signal })) yield { result: result as boolean };
        },
        ...methods,
      }),
  });
  const files = certificates?.files;
  const pem = files && {
    ca: readFileSync(files.ca),
    cert: readFileSync(files.serverCert),
    key: readFileSync(files.serverKey),
  };
  const server = pem ? createSecureServer({ ...pem, requestCert: true }, handler) : createServer(handler);
  const sessions: Http2Session[] = [];
  server.on('session', (session: Http2Session) => sessions.push(session));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const session of sessions) session.destroy();
  });
  const { port } = server.address() as AddressInfo;
  return {
    port,
    address: `127.0.0.1:${String(port)}`,
    listeners: () => pushes.listenerCount('push'),
    push: (active) => void pushes.emit('push', active),
  };
}

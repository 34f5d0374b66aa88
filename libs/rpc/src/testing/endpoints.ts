import type { DescService } from '@bufbuild/protobuf';
import { silentTelemetry } from '@tideline/telemetry';
import { onTestFinished } from 'vitest';
import { createClient, type Client, type ClientOptions } from '../client.ts';
import { startServer, type RpcServer, type ServerOptions } from '../server.ts';
import type { Implementation } from '../service.ts';

/** A server on loopback that lasts as long as the test. */
export async function serve(service: Implementation, options: Partial<ServerOptions> = {}): Promise<RpcServer> {
  const defaults = { host: '127.0.0.1', port: 0, telemetry: silentTelemetry() };
  const server = await startServer({ ...defaults, services: [service], ...options });
  onTestFinished(() => server.shutdown());
  return server;
}

export function dial<Service extends DescService>(service: Service, options: ClientOptions): Client<Service> {
  const client = createClient(service, { timeoutMs: 60_000, ...options });
  onTestFinished(() => {
    client.close();
  });
  return client;
}

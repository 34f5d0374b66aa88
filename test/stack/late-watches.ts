import { once } from 'node:events';
import { createServer } from 'node:http';
import { Agent, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Credentials } from './api-connection.ts';
import { writeKubeconfig } from './control-plane.ts';
import { tempDir } from './last-will.ts';

/** A way to the API server on which the watches of one resource, such as `pods`, run late. */
export async function startLateWatches(
  { url, token, ca }: Credentials,
  resource: string,
  lagMs: number,
): Promise<{ kubeconfig: string; stop(): void }> {
  const agent = new Agent({ ca, keepAlive: true });
  const server = createServer((incoming, outgoing) => {
    const { href, pathname, searchParams } = new URL(incoming.url ?? '', url);
    const delayMs = pathname.endsWith(`/${resource}`) && searchParams.has('watch') ? lagMs : 0;
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const forwarded = request(href, { method: incoming.method, headers, agent }, (reply) => {
      outgoing.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
      reply.on('data', (chunk) => setTimeout(() => outgoing.write(chunk), delayMs));
      reply.on('close', () => setTimeout(() => outgoing.end(), delayMs));
    });
    incoming.pipe(forwarded.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    kubeconfig: writeKubeconfig(join(tempDir('late-watches'), 'kubeconfig'), { url: address, token: '', ca: '' }),
    stop() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}

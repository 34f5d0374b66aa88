import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { errorMessage } from './error-message.ts';

export interface OperationsOptions {
  host: string;
  /** 0 picks a free one. */
  port: number;
  metricsText: () => Promise<string>;
  ready: () => boolean;
}

export interface OperationsServer {
  port: number;
  close(): Promise<void>;
}

/** Serves /metrics, /healthz and /readyz over plain HTTP. */
export async function serveOperations(options: OperationsOptions): Promise<OperationsServer> {
  // An `import` of node:http also loads Node's WebSocket client, which costs 5 MiB.
  const server = process.getBuiltinModule('node:http').createServer((request, response) => {
    void answer(request, options)
      .catch((error: unknown): [number, string] => [500, `${errorMessage(error)}\n`])
      .then(([status, body]) => {
        response.writeHead(status, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(body);
      });
  });
  await once(server.listen(options.port, options.host), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    close: () =>
      new Promise((resolve) => {
        server.close(() => {
          resolve();
        });
        server.closeAllConnections();
      }),
  };
}

async function answer(request: IncomingMessage, options: OperationsOptions): Promise<[number, string]> {
  if (request.method !== 'GET' && request.method !== 'HEAD') return [405, 'use GET\n'];
  switch (request.url?.split('?')[0]) {
    case '/metrics':
      return [200, await options.metricsText()];
    case '/healthz':
      return [200, 'ok\n'];
    case '/readyz':
      return options.ready() ? [200, 'ok\n'] : [503, 'not ready\n'];
    default:
      return [404, 'not found: try /metrics, /healthz or /readyz\n'];
  }
}

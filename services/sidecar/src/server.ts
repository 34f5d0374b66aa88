import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { errorMessage } from '@tideline/telemetry';
import { BodyTooLarge } from './http-exchange.ts';

export interface Response {
  status: number;
  text?: string;
  json?: object;
}

/** `left` aborts when the caller hangs up. */
export type Endpoint = (request: IncomingMessage, left: AbortSignal) => Promise<Response> | Response;

export interface Listener {
  port: number;
  close(): Promise<void>;
}

const CLOSE_GRACE_MS = 1000;

function send(response: ServerResponse, { status, text, json }: Response): void {
  if (status === 429 || status === 503) response.setHeader('retry-after', '1');
  if (status === 401) response.setHeader('www-authenticate', 'Bearer');
  // A caller that is turned away should look the Service up again, and an unread body ends here.
  if (status >= 400) response.setHeader('connection', 'close');
  if (json ?? text) response.setHeader('content-type', json ? 'application/json' : 'text/plain; charset=utf-8');
  response.writeHead(status).end(json ? JSON.stringify(json) : text && `${text}\n`);
}

export async function listen(
  endpoints: Map<string, Endpoint>,
  address: { host?: string; port: number },
): Promise<Listener> {
  async function answer(request: IncomingMessage, left: AbortSignal): Promise<Response> {
    const endpoint = endpoints.get(`${request.method ?? ''} ${request.url?.split('?')[0] ?? ''}`);
    if (!endpoint) return { status: 404, text: `the endpoints are ${[...endpoints.keys()].join(', ')}` };
    try {
      return await endpoint(request, left);
    } catch (error) {
      return { status: error instanceof BodyTooLarge ? 413 : 400, text: errorMessage(error) };
    }
  }

  const server = createServer({ requestTimeout: 60_000, headersTimeout: 10_000 }, (request, response) => {
    const left = new AbortController();
    response.on('close', () => {
      if (!response.writableEnded) left.abort();
    });
    void answer(request, left.signal).then((reply) => {
      send(response, reply);
    });
  });
  await once(server.listen(address), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const force = setTimeout(() => {
        server.closeAllConnections();
      }, CLOSE_GRACE_MS);
      await once(server.close(), 'close');
      clearTimeout(force);
    },
  };
}

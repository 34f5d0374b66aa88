import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { TLSSocket } from 'node:tls';
import type { Certificates } from './certificates.ts';

export interface WebRequest {
  method: string;
  url: URL;
  headers: IncomingMessage['headers'];
  body: string;
  /** Whether the client showed a certificate of the test authority. */
  certified: boolean;
}

export interface WebReply {
  status?: number;
  headers?: Record<string, string>;
  body?: string | Buffer;
  json?: unknown;
}

export interface WebServer {
  port: number;
  url: string;
  requests: WebRequest[];
  connections(): number;
  stop: () => void;
}

/** An HTTP server on loopback that records its requests. With certificates it speaks HTTPS. */
export async function startWebServer(
  answer: (request: WebRequest) => WebReply | Promise<WebReply>,
  certificates?: Certificates,
): Promise<WebServer> {
  const scheme = certificates ? 'https' : 'http';
  const requests: WebRequest[] = [];
  let connections = 0;

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', headers, socket } = incoming;
    const url = new URL(`${scheme}://${String(headers.host)}${String(incoming.url)}`);
    const certified = certificates !== undefined && (socket as TLSSocket).authorized;
    const request = { method, url, headers, certified, body: await text(incoming) };
    requests.push(request);
    const { status = 200, json, body = JSON.stringify(json), headers: extra } = await answer(request);
    response.writeHead(status, { 'content-type': json === undefined ? 'text/plain' : 'application/json', ...extra });
    response.end(body);
  }

  const listener = (incoming: IncomingMessage, response: ServerResponse): void => {
    serve(incoming, response).catch(() => response.destroy());
  };
  const files = certificates?.files;
  const tls = files && {
    ca: readFileSync(files.ca),
    cert: readFileSync(files.serverCert),
    key: readFileSync(files.serverKey),
    requestCert: true,
    rejectUnauthorized: false,
  };
  const server = tls ? createSecureServer(tls, listener) : createServer(listener);
  server.on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    port,
    url: `${scheme}://127.0.0.1:${String(port)}`,
    requests,
    connections: () => connections,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

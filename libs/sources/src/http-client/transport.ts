import type { IncomingHttpHeaders } from 'node:http';
import type { TlsSettings } from '@tideline/api/schema';
import { SettingsError } from '@tideline/connections';
import { isMetadataName, type AddressGuard } from '../address-guard.ts';
import { currentMeter } from '../fairness/read-meter.ts';
import { messageOf, SourceError } from '../source-error.ts';
import { Body } from './body.ts';
import { createConnections, type Connection } from './connections.ts';
import type { HttpReply } from './reply.ts';

export interface Exchange {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: string | undefined;
  maxBytes: number;
  signal: AbortSignal;
}

/** Single exchanges, without redirects, over kept-alive connections that all have the same TLS settings. */
export interface Transport {
  send(exchange: Exchange): Promise<HttpReply>;
  close(): void;
}

const CLOSED_BY_SERVER = new Set<unknown>(['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE']);

function joinRepeats(headers: Record<string, string | string[] | undefined>): IncomingHttpHeaders {
  for (const name in headers) {
    const values = headers[name];
    if (Array.isArray(values)) headers[name] = [...new Set(values)].join(', ');
  }
  return headers;
}

/** Fills the body and gives the status. Undefined if the server closed an idle connection just as it was reused. */
function receive(connection: Connection, exchange: Exchange, into: Body): Promise<number | undefined> {
  const { url, method, headers, body, signal } = exchange;
  return new Promise((resolve, reject) => {
    let status: number | undefined;
    const abort = (): void => {
      connection.destroy();
      reject(signal.reason as Error);
    };
    signal.addEventListener('abort', abort);
    connection.dispatcher.dispatch(
      { origin: connection.origin, path: url.pathname + url.search, method, headers, body },
      {
        onRequestStart: () => undefined,
        onResponseStart(_flow, code, received) {
          status = code;
          into.headers = joinRepeats(received);
        },
        onResponseData(flow, chunk) {
          const room = into.add(chunk);
          if (!room) return;
          flow.pause();
          room.then(flow.resume.bind(flow), abort);
        },
        onResponseEnd() {
          signal.removeEventListener('abort', abort);
          connection.release();
          resolve(status);
        },
        onResponseError(_flow, error: NodeJS.ErrnoException) {
          signal.removeEventListener('abort', abort);
          connection.destroy();
          if (status === undefined && connection.reused && CLOSED_BY_SERVER.has(error.code)) resolve(undefined);
          else reject(error);
        },
      },
    );
  });
}

/** The proxy resolves the name itself. Resolving it here as well shows whether it leads to a refused address. */
async function checkProxiedHost(host: string, guard: AddressGuard): Promise<void> {
  guard.checkHost(host);
  try {
    await guard.resolve(host);
  } catch (error) {
    if (error instanceof SourceError) throw error;
    if (isMetadataName(host)) throw new SourceError('AddressRefused', `${host} is a cloud metadata service`);
  }
}

function failureOf(error: unknown, { url, signal }: Exchange, proxied: boolean): Error {
  if (error instanceof SourceError || error instanceof SettingsError) return error;
  if (signal.aborted) return new SourceError('SourceTimeout', `${url.origin} did not answer in time`);
  const message = messageOf(error);
  // undici gives a proxy's status only in its message.
  const refusal = proxied ? /^Proxy [^(]*\((\d{3})\)/.exec(message)?.[1] : undefined;
  const cause = refusal ? `the observer's proxy answered ${refusal}` : message;
  return new SourceError('SourceUnreachable', `cannot read from ${url.origin}: ${cause}`);
}

export function createTransport(tls: TlsSettings, guard: AddressGuard): Transport {
  const connections = createConnections(tls, guard);
  return {
    async send(exchange) {
      const { url, signal } = exchange;
      const proxy = guard.proxyFor?.(url);
      if (proxy !== undefined) await checkProxiedHost(url.hostname, guard);
      currentMeter()?.chargeHttpRequest();
      const body = new Body(exchange);
      try {
        let status: number | undefined;
        // Each retry uses up one of the idle connections.
        while (status === undefined) {
          signal.throwIfAborted();
          status = await receive(connections.take(url, proxy, exchange.headers.host), exchange, body);
        }
        return { url, status, headers: body.headers, text: await body.text() };
      } catch (error) {
        throw failureOf(error, exchange, proxy !== undefined);
      } finally {
        body.close();
      }
    },
    close() {
      connections.close();
    },
  };
}

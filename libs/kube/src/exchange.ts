import type { IncomingMessage } from 'node:http';
import { errorMessage } from '@tideline/telemetry';
import type { RawRequest } from './client.ts';
import type { ConnectionPool } from './connection-pool.ts';
import { KubeError } from './kube-error.ts';
import { pathWithQuery } from './paths.ts';

/** An idle connection turned out to be closed already, so the request most likely never arrived. */
export class StaleConnection extends KubeError {}

// The API server reads the body of an apply as YAML, which refuses or alters these unless they are escaped.
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

function serialize(body: object): string {
  return JSON.stringify(body).replace(UNSAFE_IN_YAML, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Sends one request and resolves at the head of its response. Aborting also ends the body. */
export function send(pool: ConnectionPool, request: RawRequest, signal: AbortSignal): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const body = request.body && serialize(request.body);
    const headers = body
      ? { 'Content-Type': request.contentType ?? 'application/json', 'Content-Length': Buffer.byteLength(body) }
      : {};
    const outgoing = pool.start(request.method, pathWithQuery(request), headers);
    const abort = (): void => {
      reject(signal.reason as Error);
      outgoing.destroy();
    };
    signal.addEventListener('abort', abort);
    outgoing.on('close', () => {
      signal.removeEventListener('abort', abort);
    });
    outgoing.on('response', resolve);
    outgoing.on('error', (error: NodeJS.ErrnoException) => {
      const stale = outgoing.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
      const message = `cannot reach the API server at ${pool.server}: ${errorMessage(error)}`;
      reject(new (stale ? StaleConnection : KubeError)(0, 'Unreachable', message));
    });
    outgoing.end(body);
  });
}

/** Resolves at the end of the body. It rejects when the body is cut short, or `onText` throws. */
export function consume(response: IncomingMessage, signal: AbortSignal, onText: (text: string) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const cut = (): void => {
      reject(signal.aborted ? (signal.reason as Error) : new KubeError(0, 'Unreachable', 'the API server hung up'));
    };
    if (response.destroyed) cut();
    response.setEncoding('utf8');
    response.on('data', (text: string) => {
      try {
        if (!response.destroyed) onText(text);
      } catch (error) {
        reject(error instanceof Error ? error : new Error(errorMessage(error)));
        response.destroy();
      }
    });
    response.on('end', resolve);
    response.on('error', cut);
    response.on('close', () => {
      if (!response.readableEnded) cut();
    });
  });
}

export async function readBody(response: IncomingMessage, signal: AbortSignal): Promise<string> {
  let body = '';
  await consume(response, signal, (text) => (body += text));
  return body;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message quotes the text, which may be part of a Secret.
    throw new KubeError(502, 'BadGateway', 'the answer is not JSON: is this the address of a Kubernetes API server?');
  }
}

/** How long the server asks its client to wait, if it does. */
export function retryAfterMs(response: IncomingMessage): number | undefined {
  const seconds = response.headers['retry-after'] ?? '';
  return /^\d+$/.test(seconds) ? Number(seconds) * 1000 : undefined;
}

import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';

export interface Credentials {
  url: string;
  token: string;
  /** PEM. */
  ca: string;
}

export interface RequestOptions {
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Plain HTTPS to an API server. It shares no code with libs/kube, so tests see the cluster independently. */
export interface ApiConnection {
  /** Gives the parsed reply. A refusal is an error with a `status`. */
  request<T = unknown>(method: string, path: string, options?: RequestOptions): Promise<T>;
  open(method: string, path: string, options?: RequestOptions): Promise<IncomingMessage>;
}

export function statusOf(error: unknown): number | undefined {
  return (error as { status?: number }).status;
}

export function createApiConnection({ url, token, ca }: Credentials): ApiConnection {
  const agent = new Agent({ ca, keepAlive: true, timeout: 20_000 });

  async function open(method: string, path: string, options: RequestOptions = {}): Promise<IncomingMessage> {
    const body = options.body === undefined ? '' : JSON.stringify(options.body);
    const headers = {
      authorization: `Bearer ${token}`,
      'user-agent': 'test-stack',
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(body),
      ...options.headers,
    };
    const signal = options.signal ?? AbortSignal.timeout(60_000);
    const outgoing = request(url + path, { method, agent, headers, signal }).on('error', () => undefined);
    const [response] = (await once(outgoing.end(body), 'response')) as [IncomingMessage];
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    throw Object.assign(new Error(`${method} ${path}: ${status} ${messageIn(await text(response))}`), { status });
  }

  return {
    open,
    async request<T>(method: string, path: string, options?: RequestOptions) {
      const response = await open(method, path, options);
      const body = await text(response);
      return (response.headers['content-type']?.includes('json') ? JSON.parse(body) : body) as T;
    },
  };
}

function messageIn(body: string): string {
  return body.startsWith('{') ? ((JSON.parse(body) as { message?: string }).message ?? body) : body;
}

import type { IncomingMessage, ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';

/** Compressed once, however many viewers it goes to. */
export interface Body {
  type: string;
  gzipped: Buffer;
}

const HEADERS = {
  // Trusted Types make the browser refuse every way of turning text into markup.
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ].join('; '),
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

export async function bodyOf(type: string, text: string): Promise<Body> {
  return { type: `${type}; charset=utf-8`, gzipped: await promisify(gzip)(text) };
}

// JSON would turn a number that is not finite into null, which the page's types do not allow for.
function withoutNoise(key: string, value: unknown): unknown {
  return key === '$typeName' || (typeof value === 'number' && !Number.isFinite(value)) ? undefined : value;
}

export function jsonBody(value: object): Promise<Body> {
  return bodyOf('application/json', JSON.stringify(value, withoutNoise));
}

export async function send(
  request: IncomingMessage,
  response: ServerResponse,
  status: number,
  { type, gzipped }: Body,
): Promise<void> {
  const compressed = /\bgzip\b/.test(request.headers['accept-encoding'] ?? '');
  const bytes = compressed ? gzipped : await promisify(gunzip)(gzipped);
  const encoding = compressed ? { 'content-encoding': 'gzip' } : {};
  response.writeHead(status, { ...HEADERS, ...encoding, 'content-type': type, 'content-length': bytes.length });
  response.end(bytes);
}

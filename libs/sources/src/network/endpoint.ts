import { unescape } from 'node:querystring';
import { SourceError } from '../source-error.ts';

export interface Endpoint {
  host: string;
  port: number;
}

export interface ServerUrl extends Endpoint {
  /** Lower case, without the colon. */
  scheme: string;
  username: string | undefined;
  password: string | undefined;
  /** Without its leading slash, and still percent-encoded. */
  path: string;
  query: URLSearchParams;
}

/** The schemes that a field takes, each with its default port. The first is assumed where none is written. */
export type Schemes = Readonly<Record<string, number>>;

const MAX_SERVERS = 32;

/** The error never repeats the text, which may hold a password. */
export function parseServerUrl(field: string, text: string, schemes: Schemes): ServerUrl {
  const names = Object.keys(schemes);
  const url = URL.parse(text.includes('://') ? text.trim() : `${names[0] ?? ''}://${text.trim()}`);
  const scheme = url?.protocol.slice(0, -1) ?? '';
  if (!url?.hostname || !names.includes(scheme)) {
    const forms = names.map((name) => `${name}://`).join(' or ');
    throw new SourceError(
      'InvalidSettings',
      `${field} must be host:port, or a URL that starts with ${forms} and has its password percent-encoded`,
    );
  }
  return {
    scheme,
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || schemes[scheme]),
    username: unescape(url.username) || undefined,
    password: unescape(url.password) || undefined,
    path: url.pathname.slice(1),
    query: url.searchParams,
  };
}

export function parseServerList(field: string, text: string, schemes: Schemes): [ServerUrl, ...ServerUrl[]] {
  const [first = '', ...others] = text.split(/[,\s]+/).filter(Boolean);
  if (others.length >= MAX_SERVERS) {
    throw new SourceError('InvalidSettings', `${field} may name at most ${String(MAX_SERVERS)} servers`);
  }
  return [parseServerUrl(field, first, schemes), ...others.map((other) => parseServerUrl(field, other, schemes))];
}

export function formatEndpoint({ host, port }: Endpoint): string {
  return `${host.includes(':') ? `[${host}]` : host}:${String(port)}`;
}

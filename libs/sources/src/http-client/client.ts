import type { HttpAccess } from '@tideline/api/sources';
import type { SourceContext } from '../factory.ts';
import { SourceError } from '../source-error.ts';
import { configuredHeaders, withKeyParameter } from './credentials.ts';
import { placeOf, type HttpReply } from './reply.ts';
import { createSession, type Session } from './session.ts';
import { httpUrlOf, mayCarryCredentials } from './url.ts';

export interface HttpRequest {
  url: string | URL;
  signal: AbortSignal;
  /** Only a GET follows redirects. */
  method?: 'GET' | 'POST';
  /** In lower case. Like credentials, all but `accept` stay with the first origin. */
  headers?: Record<string, string>;
  body?: string;
  /** Defaults to 4 MiB, before and after decompression. */
  maxBytes?: number;
}

export interface HttpClient {
  /** Resolves for any status: see `expectOk`. */
  request(request: HttpRequest): Promise<HttpReply>;
  close: () => void;
}

type HttpContext = Pick<SourceContext, 'pool' | 'guard' | 'clock' | 'conceal'>;

const MAX_REPLY_BYTES = 4 * 1024 * 1024;
const MAX_REDIRECTS = 5;
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);
const OPEN_HEADERS = { 'user-agent': 'tideline', 'accept-encoding': 'gzip', accept: '*/*' };

function headersFor(
  { headers }: HttpRequest,
  credentials: Record<string, string>,
  trusted: boolean,
): Record<string, string> {
  const all = { ...OPEN_HEADERS, ...headers, ...credentials };
  return trusted ? all : { ...OPEN_HEADERS, accept: all.accept };
}

async function follow(
  session: Session,
  access: HttpAccess,
  request: HttpRequest,
  credentials: Record<string, string>,
): Promise<HttpReply> {
  const { method = 'GET', maxBytes = MAX_REPLY_BYTES, body, signal } = request;
  const first = typeof request.url === 'string' ? httpUrlOf(request.url) : request.url;
  let url = first;
  let trusted = true;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const headers = headersFor(request, credentials, trusted);
    const exchange = { url: withKeyParameter(url, access, trusted), method, headers, body, maxBytes, signal };
    const reply = await (trusted ? session.own : session.anonymous).send(exchange);
    const location = method === 'GET' && REDIRECT_STATUSES.has(reply.status) && reply.headers.location;
    if (!location) return trusted ? reply : { ...reply, credentialsWithheld: true };
    const next = httpUrlOf(location, url);
    // Once lost, trust does not return: another host must not choose what is asked with our credentials.
    trusted &&= mayCarryCredentials(url, next);
    url = next;
  }
  throw new SourceError('InvalidReply', `${placeOf(first)} redirects more than ${String(MAX_REDIRECTS)} times`);
}

/** An HTTP client with a source's credentials. Clients with equal credentials share connections and tokens. */
export function openHttpClient(access: HttpAccess, context: HttpContext): HttpClient {
  const { auth, tls } = access;
  const { guard, clock } = context;
  const configured = configuredHeaders(access);
  if (auth?.basic) context.conceal(configured.authorization?.replace('Basic ', '') ?? '');
  const lease = context.pool.acquire(['http', auth, tls, !guard.proxyFor], () =>
    createSession({ auth, tls }, { guard, clock }),
  );
  const session = lease.value;
  let lastToken: string | undefined;

  async function attempt(request: HttpRequest): Promise<HttpReply> {
    const token = await session.token?.get();
    if (token && token !== lastToken) context.conceal((lastToken = token));
    const credentials = { ...configured, ...(token && { authorization: `Bearer ${token}` }) };
    const reply = await follow(session, access, request, credentials);
    if (token && reply.status === 401 && !reply.credentialsWithheld) session.token?.reject(token);
    return reply;
  }

  async function requestWithToken(request: HttpRequest): Promise<HttpReply> {
    const reply = await attempt(request);
    const tokenWasRevoked = reply.status === 401 && !reply.credentialsWithheld;
    return tokenWasRevoked ? attempt(request) : reply;
  }

  return {
    request: session.token ? requestWithToken : (request) => follow(session, access, request, configured),
    close() {
      lease.release();
    },
  };
}

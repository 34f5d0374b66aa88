import { generateKeyPairSync, hash, verify } from 'node:crypto';
import type { WebReply, WebRequest, WebServer } from '@tideline/test/servers';
import { serve } from '../testing/serve.ts';

export const TOKEN = 'ghp_personal';
const INSTALLATION_TOKEN = 'ghs_installation';
const APP_KEYS = generateKeyPairSync('rsa', { modulusLength: 2048 });
export const APP_KEY = APP_KEYS.privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();

export interface GithubServer extends WebServer {
  /** Lists by path below /api/v3. For runs, the path ends in `?STATUS`. */
  lists: Record<string, object[]>;
  /** Answers that take the place of a list. */
  faults: Record<string, WebReply>;
  /** The status of each answer to a GET. */
  statuses: number[];
}

const FIELDS = new Map([
  ['runs', 'workflow_runs'],
  ['jobs', 'jobs'],
  ['runners', 'runners'],
  ['repositories', 'repositories'],
]);

function issueToken({ url, headers }: WebRequest): WebReply {
  const [header = '', claims = '', signature = ''] = String(headers.authorization).replace('Bearer ', '').split('.');
  const { iss, iat, exp } = JSON.parse(Buffer.from(claims, 'base64url').toString()) as Record<string, unknown>;
  const now = Date.now() / 1000;
  const valid =
    url.pathname === '/api/v3/app/installations/77/access_tokens' &&
    verify('sha256', Buffer.from(`${header}.${claims}`), APP_KEYS.publicKey, Buffer.from(signature, 'base64url')) &&
    iss === '12' &&
    Number(iat) <= now &&
    Number(exp) > now &&
    Number(exp) <= now + 600;
  return valid ? { status: 201, json: { token: INSTALLATION_TOKEN } } : { status: 401 };
}

function pageOf(all: object[], { url, headers }: WebRequest): WebReply {
  const size = Number(url.searchParams.get('per_page') ?? 30);
  const page = Number(url.searchParams.get('page') ?? 1);
  const items = all.slice((page - 1) * size, page * size);
  const field = FIELDS.get(url.pathname.replace(/.*\//, ''));
  const json = field ? { total_count: all.length, [field]: items } : items;
  const etag = `W/"${hash('sha1', JSON.stringify(json))}"`;
  if (headers['if-none-match'] === etag) return { status: 304 };
  const next = new URL(url);
  next.searchParams.set('page', String(page + 1));
  return { json, headers: { etag, ...(page * size < all.length && { link: `<${next.href}>; rel="next"` }) } };
}

/** The REST API's lists, with paging and ETags, for a token or an App. */
export async function serveGithub(lists: GithubServer['lists']): Promise<GithubServer> {
  const faults: GithubServer['faults'] = {};
  const statuses: number[] = [];

  function get(request: WebRequest): WebReply {
    if (![TOKEN, INSTALLATION_TOKEN].some((token) => request.headers.authorization === `Bearer ${token}`)) {
      return { status: 401 };
    }
    const status = request.url.searchParams.get('status');
    const path = request.url.pathname.replace('/api/v3', '') + (status ? `?${status}` : '');
    const list = lists[path];
    return faults[path] ?? (list ? pageOf(list, request) : { status: 404 });
  }

  const server = await serve((request) => {
    if (request.method === 'POST') return issueToken(request);
    const reply = get(request);
    statuses.push(reply.status ?? 200);
    return reply;
  });
  return { ...server, url: `${server.url}/api/v3`, lists, faults, statuses };
}

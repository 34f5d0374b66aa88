import { createHmac } from 'node:crypto';
import type { AzureIdentity } from '@tideline/api/sources';
import { openCloudClient, type Authorizer } from '../cloud/cloud-client.ts';
import type { SourceContext } from '../factory.ts';
import { expectOk, urlUnder, type HttpReply, type HttpRequest } from '../http-client/index.ts';
import { httpUrlOf } from '../http-client/url.ts';
import type { StorageConnection } from './connection-string.ts';
import { entraAuthorizer } from './entra-token.ts';

export interface StorageClient {
  /** Resolves for any status. `path` is from the account, and not yet encoded. */
  get(path: string, query: Record<string, string>, signal: AbortSignal): Promise<HttpReply>;
  close: () => void;
}

// Old enough for Azure Stack Hub, and new enough for tokens of Entra ID.
const API_VERSION = '2019-07-07';
// A twentieth of what an account may take.
const CALLS_PER_SECOND = 1000;
// The standard headers that Shared Key signs, none of which a GET of ours has, and the end of the last.
const UNSET_HEADERS = '\n'.repeat(12);

/** Shared Key, for a GET. */
function withSharedKey(request: HttpRequest, { account, key }: { account: string; key: string }): HttpRequest {
  const { pathname, searchParams } = httpUrlOf(request.url);
  const lines = (pairs: Iterable<[string, string]>): string[] => [...pairs].map((pair) => pair.join(':')).sort();
  const headers = lines(Object.entries(request.headers ?? {}).filter(([name]) => name.startsWith('x-ms-')));
  const text = `GET${UNSET_HEADERS}${[...headers, `/${account}${pathname}`, ...lines(searchParams)].join('\n')}`;
  const signature = createHmac('sha256', Buffer.from(key, 'base64')).update(text).digest('base64');
  return { ...request, headers: { ...request.headers, authorization: `SharedKey ${account}:${signature}` } };
}

function withSignature(request: HttpRequest, signature: string): HttpRequest {
  const url = httpUrlOf(request.url);
  url.search = [url.search, signature].filter(Boolean).join('&');
  return { ...request, url };
}

export const errorCodeOf = ({ headers }: HttpReply): string | undefined =>
  /^\w{1,80}$/.exec(String(headers['x-ms-error-code'] ?? ''))?.[0];

export const expectStored = (reply: HttpReply): HttpReply => expectOk(reply, errorCodeOf(reply));

export function openStorageClient(
  { url, sharedKey, signature }: StorageConnection,
  identity: AzureIdentity,
  context: SourceContext,
): StorageClient {
  function authorizerOf(): Authorizer {
    if (sharedKey) return { authorize: (request) => withSharedKey(request, sharedKey) };
    if (signature) return { authorize: (request) => withSignature(request, signature) };
    return entraAuthorizer('Azure Storage', { url }, identity, context);
  }
  const isThrottled = (reply: HttpReply): boolean => errorCodeOf(reply) === 'ServerBusy';
  const quota = { account: url.href, callsPerSecond: CALLS_PER_SECOND, isThrottled };
  const client = openCloudClient({ authorizer: authorizerOf(), quota }, context);
  return {
    get: (path, query, signal) =>
      client.request({
        url: urlUnder(url.href, `/${path.split('/').map(encodeURIComponent).join('/')}`, query),
        headers: { 'x-ms-date': new Date(context.clock.now()).toUTCString(), 'x-ms-version': API_VERSION },
        signal,
      }),
    close: client.close,
  };
}

import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import type { HttpAccess } from '@tideline/api/sources';
import { makeCertificates, type WebRequest } from '@tideline/test/servers';
import { createManualClock } from '@tideline/timing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createAddressGuard, type AddressGuard } from '../address-guard.ts';
import { createConnectionPool } from '../connection-pool.ts';
import { SourceError } from '../source-error.ts';
import { serve } from '../testing/serve.ts';
import { expectOk, openHttpClient } from './index.ts';
import { createTransport } from './transport.ts';
import { mayCarryCredentials } from './url.ts';

const certificates = await makeCertificates();
const ok = () => ({ body: 'ok' });
const redirectTo = (location: string) => ({ status: 307, headers: { location } });

function setUp(guard: AddressGuard = createAddressGuard()) {
  const clock = createManualClock();
  const pool = createConnectionPool(clock);
  const concealed: string[] = [];
  onTestFinished(() => pool.close());
  const get = (url: string, access: HttpAccess = {}, maxBytes?: number) =>
    openHttpClient(access, { clock, pool, guard, conceal: (secret) => concealed.push(secret) }).request({
      url,
      maxBytes,
      signal: AbortSignal.timeout(60_000),
    });
  return { get, clock, concealed };
}

describe('credentials', () => {
  it.for<[HttpAccess, object]>([
    [{ auth: { basic: { username: 'ann', password: 'p:é\n' } } }, { authorization: 'Basic YW5uOnA6w6k=' }],
    [{ auth: { bearerToken: 'abc\n' } }, { authorization: 'Bearer abc' }],
    [{ auth: { apiKey: { header: 'X-API-Key', value: 'k' } } }, { 'x-api-key': 'k' }],
    [{ headers: { 'X-Scope-OrgID': 'team' } }, { 'x-scope-orgid': 'team' }],
  ])('sends %j', async ([access, headers]) => {
    const server = await serve(ok);
    await setUp().get(server.url, access);
    expect(server.requests[0]?.headers).toMatchObject(headers);
  });

  it('adds a key to the query, and leaves it and the body out of errors', async () => {
    const server = await serve(() => ({ status: 500, body: 'internal page' }));
    const reply = await setUp().get(`${server.url}/a?x=1`, { auth: { apiKey: { parameter: 'key', value: 'a&b' } } });
    expect(server.requests[0]?.url.search).toBe('?x=1&key=a%26b');
    expect(() => expectOk(reply)).toThrow(new RegExp(`^${server.url}/a answered 500$`));
  });

  it.for<Record<string, string>>([{ 'X-A': 'a\r\nX-B: b' }, { 'Content-Length': '5' }])('refuses %j', (headers) => {
    expect(() => setUp().get('http://127.0.0.1:1', { headers })).toThrow(/the header/);
  });

  it('shares a connection only between equal credentials', async () => {
    const server = await serve(ok);
    const { get } = setUp();
    for (const bearerToken of ['a', 'a', 'a', 'b']) await get(server.url, { auth: { bearerToken } });
    expect(server.connections()).toBe(2);
  });

  it('keeps the connections of one batch of reads for the next', async () => {
    const server = await serve(ok);
    const { get } = setUp();
    for (let batch = 0; batch < 3; batch++) await Promise.all(Array.from({ length: 50 }, () => get(server.url)));
    expect(server.connections()).toBe(50);
  });
});

describe('connections', () => {
  async function serveRaw(onRequest: (socket: Socket, count: number) => void) {
    const open = new Set<Socket>();
    let count = 0;
    const server = createServer((socket) => {
      open.add(socket.on('data', () => onRequest(socket, ++count)).on('close', () => open.delete(socket)));
      socket.on('error', () => undefined);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return { open, requests: () => count, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
  }

  it('asks again when a kept connection is closed under a request, but not when a new one is', async () => {
    const server = await serveRaw((socket, count) => {
      if (count === 1 || count === 3) socket.write('HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok');
      else socket.destroy();
    });
    const { get } = setUp();
    for (let read = 0; read < 2; read++) expect((await get(`http://${server.address}`)).text).toBe('ok');
    await expect(get(`http://${server.address}`)).rejects.toMatchObject({ reason: 'SourceUnreachable' });
    expect(server.requests()).toBe(5);
  });

  it.for(['http', 'https'])('hangs up on a silent %s server when the read is given up', async (scheme) => {
    const giveUp = new AbortController();
    const server = await serveRaw(() => giveUp.abort());
    const exchange = { method: 'GET', headers: {}, maxBytes: 100, signal: giveUp.signal };
    const reply = createTransport({}, createAddressGuard()).send({
      ...exchange,
      url: new URL(`${scheme}://${server.address}`),
    });
    await expect(reply).rejects.toMatchObject({ reason: 'SourceTimeout' });
    await expect.poll(() => server.open.size).toBe(0);
  });

  it('refuses a reply that is cut short', async () => {
    const server = await serveRaw((socket) => socket.end('HTTP/1.1 200 OK\r\ncontent-length: 3\r\n\r\n12'));
    await expect(setUp().get(`http://${server.address}`)).rejects.toMatchObject({ reason: 'SourceUnreachable' });
  });
});

describe('TLS', () => {
  it('verifies the server', async () => {
    const { url } = await serve(ok, certificates);
    const { get } = setUp();
    const { ca } = certificates.pem;
    await expect(get(url)).rejects.toThrow(/certificate/);
    await expect(get(url, { tls: { ca, serverName: 'other' } })).rejects.toThrow(/altnames/);
    expect((await get(url, { tls: { ca } })).text).toBe('ok');
    expect((await get(url, { tls: { insecureSkipVerify: true } })).text).toBe('ok');
  });

  it('names unusable keys', async () => {
    const { url } = await serve(ok, certificates);
    const request = setUp().get(url, { tls: { cert: 'x', key: 'y' } });
    await expect(request).rejects.toMatchObject({ reason: 'InvalidSettings' });
  });
});

describe('redirects', () => {
  const access = {
    auth: { bearerToken: 'hush', apiKey: { parameter: 'key', value: 'hush' } },
    headers: { 'x-tenant': 'hush' },
    tls: certificates.pem,
  };
  const isTrusted = ({ url, headers, certified }: WebRequest) =>
    certified || JSON.stringify([url, headers]).includes('hush');

  it('keeps credentials within the origin', async () => {
    const server = await serve(({ url }) => (url.pathname === '/' ? redirectTo('/moved') : ok()), certificates);
    await setUp().get(server.url, access);
    expect(server.requests[1]).toMatchObject({ certified: true, headers: { authorization: 'Bearer hush' } });
    expect(server.requests[1]?.url.search).toBe('?key=hush');
  });

  it.for(['https', 'http'])('sends none to another origin over %s, nor back from there', async (scheme) => {
    const other = await serve(() => redirectTo(`${home.url}/back`), scheme === 'https' ? certificates : undefined);
    const home = await serve(
      ({ url }) => (url.pathname === '/' ? redirectTo(other.url + url.search) : { status: 401 }),
      certificates,
    );
    const reply = await setUp().get(home.url, access);
    expect(other.requests.map(isTrusted)).toEqual([false]);
    expect(home.requests.map(isTrusted)).toEqual([true, false]);
    expect(() => expectOk(reply)).toThrow('credentials do not follow a redirect');
  });

  it.for<[string, string, boolean]>([
    ['http://a', 'https://a', true],
    ['https://a', 'http://a', false],
    ['https://a:8443', 'http://a:8443', false],
    ['https://a', 'https://b.a', false],
  ])('from %s to %s carries credentials: %s', ([from, to, expected]) => {
    expect(mayCarryCredentials(new URL(from), new URL(to))).toBe(expected);
  });

  it('stops in a loop and at another scheme', async () => {
    const server = await serve(({ url }) => redirectTo(url.pathname === '/' ? '/' : 'data:,1'));
    await expect(setUp().get(server.url)).rejects.toThrow('redirects more than 5 times');
    await expect(setUp().get(`${server.url}/data`)).rejects.toThrow('other than an http or https URL');
  });

  it.for(['checkHost', 'lookup'] as const)("asks the guard's %s at each hop", async (check) => {
    const refusal = new SourceError('AddressRefused', 'refused');
    const strict: Pick<AddressGuard, typeof check> = {
      checkHost(host) {
        if (host === 'localhost') throw refusal;
      },
      lookup(_host, _options, callback) {
        setImmediate(callback, refusal, []);
      },
    };
    const other = await serve(ok);
    const home = await serve(() => redirectTo(`http://localhost:${String(other.port)}`));
    await expect(setUp({ ...createAddressGuard(), [check]: strict[check] }).get(home.url)).rejects.toBe(refusal);
    expect([home.connections(), other.connections()]).toEqual([1, 0]);
  });
});

describe('replies', () => {
  it.for([
    ['identity', (text: string) => Buffer.from(text)],
    ['gzip', gzipSync],
    ['br', brotliCompressSync],
  ] as const)('limits the size of %s', async ([encoding, pack]) => {
    const server = await serve(({ url }) => ({
      headers: { 'content-encoding': encoding },
      body: pack('x'.repeat(Number(url.pathname.slice(1)))),
    }));
    const { get } = setUp();
    expect((await get(`${server.url}/2048`, {}, 2048)).text).toHaveLength(2048);
    await expect(get(`${server.url}/2049`, {}, 2048)).rejects.toThrow('is over 2 KiB');
  });

  it.for(['utf8', 'utf16le'] as const)('drops the byte order mark of %s', async (encoding) => {
    const server = await serve(() => ({ body: Buffer.from('\ufeffé', encoding) }));
    expect((await setUp().get(server.url)).text).toBe('é');
  });
});

describe('OAuth 2', () => {
  async function startIssuer(accepts: (request: WebRequest) => boolean) {
    let issued = 0;
    const issuer = await serve((request) =>
      accepts(request)
        ? { json: { access_token: `token-${String(++issued)}`, expires_in: 600 } }
        : { status: 401, json: { error: 'invalid_client' } },
    );
    const oauth2 = { tokenUrl: issuer.url, clientId: 'id', clientSecret: 'hush', scopes: ['a', 'b'] };
    return { issuer, access: { auth: { oauth2: { ...oauth2, parameters: { audience: 'queue' } } } } };
  }

  it('asks once for all callers, renews before expiry, and replaces a revoked token', async () => {
    const { issuer, access } = await startIssuer(({ headers }) => headers.authorization === `Basic ${btoa('id:hush')}`);
    const api = await serve(({ headers: { authorization } }) =>
      authorization === 'Bearer token-2' ? { status: 401 } : { body: authorization },
    );
    const { get, clock, concealed } = setUp();
    const replies = await Promise.all([get(api.url, access), get(api.url, access)]);
    expect(replies.map(({ text }) => text)).toEqual(['Bearer token-1', 'Bearer token-1']);
    expect(issuer.requests.map(({ body }) => body)).toEqual(['audience=queue&grant_type=client_credentials&scope=a+b']);
    await clock.advance(590_000);
    expect((await get(api.url, access)).text).toBe('Bearer token-3');
    expect(concealed).toContain('token-3');
  });

  it('falls back to a secret in the form, and reports a refusal', async () => {
    const { access } = await startIssuer(({ body }) => body.endsWith('client_id=id&client_secret=hush'));
    const api = await serve(ok);
    const { get } = setUp();
    expect((await get(api.url, access)).text).toBe('ok');
    const wrong = { auth: { oauth2: { ...access.auth.oauth2, clientSecret: 'wrong' } } };
    await expect(get(api.url, wrong)).rejects.toThrow('refused the OAuth client: invalid_client');
  });
});

import { makeCertificates } from '@tideline/test/servers';
import { eventually, freePort, startRedis, type RedisServer } from '@tideline/test/stack';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import {
  describeConformance,
  secret,
  startTcpProxy,
  startTestHub,
  trusting,
  withClientCertificate,
} from '../testing/index.ts';

const password = 'r3dis p@ss/word';
let redis: RedisServer;

beforeAll(async () => {
  redis = await startRedis({ password });
});
afterAll(() => redis.stop());
beforeEach(() => redis.client.flushall());

const startHub = () => startTestHub({ secrets: { password } });
const spec = (settings = {}) => ({
  redis: { address: redis.address, key: 'mail', passwordSecretRef: secret('password'), ...settings },
});

describeConformance('redis', () => ({
  port: redis.port,
  spec: (address) => spec({ address }),
  secrets: { password },
  set: (value) =>
    redis.client.multi([['del', 'mail'], ...Array.from({ length: value }, () => ['rpush', 'mail', 'x'])]).exec(),
}));

describe('keys', () => {
  it('counts each type, also when the key changes type', async () => {
    const signal = startHub().follow(spec());
    await signal.reaches(0);
    const writes = [
      ['rpush', 'mail', 'a', 'b'],
      ['sadd', 'mail', 'a', 'b', 'c'],
      ['zadd', 'mail', '1', 'a'],
      ['hset', 'mail', 'a', '1', 'b', '2'],
      ['xadd', 'mail', '*', 'a', '1'],
    ];
    for (const [at, write] of writes.entries()) {
      await redis.client.multi([['del', 'mail'], write]).exec();
      await signal.reaches([2, 3, 1, 2, 1][at]);
    }
    await redis.client.set('mail', 'text');
    expect((await signal.fails('InvalidReply')).error?.message).toContain('holds a string');
  });

  it('adds the items that consumers have moved to a second key', async () => {
    await redis.client.rpush('mail', 'a', 'b', 'c');
    await redis.client.lmove('mail', 'sending', 'LEFT', 'RIGHT');
    expect(await startHub().measure(spec({ inProgressKey: 'sending' }))).toEqual({ value: 3, inProgress: 1 });
  });

  it('takes the password and the database from a URL in a Secret', async () => {
    await redis.client
      .multi([
        ['select', '2'],
        ['rpush', 'mail', 'a'],
        ['select', '0'],
      ])
      .exec();
    const url = `redis://:${encodeURIComponent(password)}@${redis.address}/2\n`;
    const sources = startTestHub({ secrets: { url } });
    expect(await sources.measure({ redis: { addressSecretRef: secret('url'), key: 'mail' } })).toEqual({ value: 1 });
  });

  it.for([
    [{ address: 'http://redis' }, 'address must be host:port'],
    [{ address: 'a:1,b:2' }, 'set sentinel or cluster'],
    [{ address: 'redis://redis/mail' }, 'database number'],
  ] as const)('explains what is wrong with %j', async ([settings, message]) => {
    const { error } = await startHub().read(spec(settings));
    expect(error).toEqual({ reason: 'InvalidSettings', message: expect.stringContaining(message) });
  });
});

describe('streams', () => {
  const add = (count: number, body = 'x') =>
    Promise.all(Array.from({ length: count }, () => redis.client.xadd('mail', '*', 'body', body) as Promise<string>));
  const take = (consumer: string, count: number) =>
    redis.client.xreadgroup('GROUP', 'mailers', consumer, 'COUNT', count, 'STREAMS', 'mail', '>');
  const group = (settings = {}) => spec({ group: 'mailers', ...settings });

  it('wakes for a stream that has no group yet', async () => {
    const signal = startHub().follow(group());
    await signal.reaches(0);
    await add(4);
    await signal.reaches(4);
  });

  it('reports lag plus pending entries, totals and the consumers with work', async () => {
    const sources = startHub();
    await redis.client.xgroup('CREATE', 'mail', 'mailers', '0', 'MKSTREAM');
    const ids = await add(10);
    await take('mailer-a', 2);
    await take('mailer-b', 3);
    await redis.client.xack('mail', 'mailers', ...ids.slice(0, 2));
    expect(await sources.measure(group())).toEqual({
      value: 8,
      inProgress: 3,
      arrivalsTotal: 10,
      completionsTotal: 2,
      busyPods: ['mailer-b'],
    });
    expect(await sources.measure(group({ measure: 'lag' }))).toMatchObject({ value: 5 });
    expect(await sources.measure(group({ measure: 'pending' }))).toMatchObject({ value: 3 });
  });

  async function loseCountOfLag(ids: string[]) {
    await redis.client.xgroup('CREATE', 'mail', 'mailers', '0');
    await take('mailer-a', 10);
    await redis.client.xdel('mail', ids[20]!);
    const [info] = (await redis.client.xinfo('GROUPS', 'mail')) as unknown[][];
    expect(info![info!.indexOf('lag') + 1]).toBeNull();
  }

  it('counts the entries itself when the lag is null', async () => {
    await loseCountOfLag(await add(600));
    expect(await startHub().measure(group({ measure: 'lag' }))).toMatchObject({ value: 589 });
  });

  it('refuses a reply that is too large', async () => {
    await loseCountOfLag(await add(40, 'x'.repeat(2 ** 20)));
    expect((await startHub().read(group())).error).toEqual({
      reason: 'InvalidReply',
      message: 'the reply is larger than 16 MiB',
    });
  });
});

describe('hints', () => {
  it('reads on a write, a flush and after a reconnection, without polling', async () => {
    const signal = startHub().follow(spec());
    await signal.reaches(0);
    await redis.client.rpush('mail', 'a');
    expect(await signal.reaches(1)).toMatchObject({ trigger: 'hint' });
    await redis.client.flushall();
    await signal.reaches(0);
    for (const [at, type] of ['pubsub', 'normal'].entries()) {
      const before = signal.results.length;
      await redis.client.call('client', 'kill', 'type', type);
      await eventually(() => signal.results.length > before);
      await redis.client.rpush('mail', 'a');
      await signal.reaches(at + 1);
    }
  });

  it('polls where tracking is denied', async () => {
    await redis.client.call('acl', 'setuser', 'reader', 'on', `>${password}`, '~mail', '+type', '+llen');
    const signal = startHub().follow(spec({ username: 'reader' }), { intervalMs: 100 });
    await signal.reaches(0);
    await redis.client.rpush('mail', 'a');
    expect(await signal.reaches(1)).toMatchObject({ trigger: 'poll' });
  });

  it('needs no rights but those documented', async () => {
    const rights = ['+type', '+llen', '+client|id', '+client|tracking', '+subscribe', '&__redis__:invalidate'];
    await redis.client.call('acl', 'setuser', 'watcher', 'on', `>${password}`, '~mail', ...rights);
    const signal = startHub().follow(spec({ username: 'watcher' }));
    await signal.reaches(0);
    await redis.client.rpush('mail', 'a');
    await signal.reaches(1);
  });

  it('serves 2,000 signals of many namespaces on two connections', async () => {
    const proxy = await startTcpProxy(redis.port);
    onTestFinished(() => proxy.stop());
    const sources = startHub();
    const signals = Array.from({ length: 2000 }, (_, at) =>
      sources.follow(spec({ address: proxy.address, key: `mail,${at}` }), {
        requester: { namespace: `team-${at % 20}`, policy: 'mailer', signal: 'queue' },
      }),
    );
    await eventually(() => signals.every(({ results }) => results[0]?.measurement?.value === 0));
    await redis.client.rpush('mail,1234', 'a');
    await signals[1234]!.reaches(1);
    expect(signals.filter(({ results }) => results.length > 1)).toHaveLength(1);
    expect(proxy.connections()).toBe(2);
  });
});

it('checks the server certificate and shows its own', async () => {
  const { files, pem } = await makeCertificates();
  const port = await freePort();
  const args = ['--tls-port', String(port), '--tls-ca-cert-file', files.ca];
  const server = await startRedis({
    args: [...args, '--tls-cert-file', files.serverCert, '--tls-key-file', files.serverKey],
  });
  onTestFinished(async () => void (await server.stop()));
  const sources = startTestHub({ secrets: pem });
  const read = (tls: object) => sources.read({ redis: { address: `localhost:${port}`, key: 'mail', tls } });

  expect((await read(withClientCertificate)).measurement).toEqual({ value: 0 });
  expect((await read({ ...withClientCertificate, serverName: 'other' })).error?.message).toContain('altnames');
  expect((await read({})).error?.message).toContain('certificate');
  expect((await read(trusting)).error).toBeDefined();
});

import type { WebRequest } from '@tideline/test/servers';
import { expect, it } from 'vitest';
import { describeConformance, secret, startTestHub } from '../testing/index.ts';
import { serve } from '../testing/serve.ts';

const PLAIN = '/admin/v2/persistent/public/default/mail/stats';
const PARTITIONED = '/admin/v2/persistent/shop/eu/new%20orders/partitioned-stats';
const workers = { msgBacklog: 12, msgBacklogNoDelayed: 9, unackedMessages: 4, msgOutCounter: 92 };

function admin({ url }: WebRequest) {
  if (![PLAIN, PARTITIONED].includes(url.pathname)) return { status: 404, json: { reason: 'Topic not found' } };
  return { json: { msgInCounter: 100, subscriptions: { workers, other: { msgBacklog: 1000 } } } };
}

const spec = (url: string, more = {}) => ({ pulsar: { url, topic: 'mail', subscription: 'workers', ...more } });

describeConformance('pulsar', async () => {
  let msgBacklog = 0;
  const { port } = await serve(({ headers }) =>
    headers.authorization === 'Bearer pulsar-jwt' && headers['x-pulsar-auth-method-name'] === 'token'
      ? { json: { subscriptions: { workers: { msgBacklog } } } }
      : { status: 401 },
  );
  return {
    port,
    spec: (address) => spec(`http://${address}`, { auth: { bearerTokenSecretRef: secret('token') } }),
    secrets: { token: 'pulsar-jwt' },
    set: (value) => (msgBacklog = value),
  };
});

it('reports the backlog with its work in progress and totals', async () => {
  const { url } = await serve(admin);
  const hub = startTestHub();
  expect(await hub.measure(spec(url))).toEqual({ value: 12, inProgress: 4, arrivalsTotal: 100, completionsTotal: 88 });
  expect(await hub.measure(spec(url, { excludeDelayed: true }))).toMatchObject({ value: 9 });
});

it('finds out once that a topic is partitioned', async () => {
  const server = await serve(admin);
  const signal = startTestHub().follow(spec(server.url, { topic: 'persistent://shop/eu/new orders' }), {
    intervalMs: 20,
  });
  await signal.reaches(12);
  await expect.poll(() => signal.results.length).toBeGreaterThan(2);
  expect(server.requests.filter(({ url }) => url.pathname !== PARTITIONED)).toHaveLength(1);
});

it('follows a redirect to the broker that owns the topic', async () => {
  const owner = await serve(admin);
  const first = await serve(({ url }) => ({ status: 307, headers: { location: owner.url + url.pathname } }));
  expect(await startTestHub().measure(spec(first.url))).toMatchObject({ value: 12 });
});

it.for(['new', 'constructor'])('wakes a consumer to create the subscription %s', async (subscription) => {
  const { url } = await serve(admin);
  expect(await startTestHub().measure(spec(url, { subscription }))).toEqual({ value: 1, active: true });
});

it('fails for a missing topic, and for a server that is not Pulsar', async () => {
  const hub = startTestHub();
  expect((await hub.read(spec((await serve(admin)).url, { topic: 'typo' }))).error).toEqual({
    reason: 'NotFound',
    message: 'the topic typo does not exist',
  });
  expect((await hub.read(spec((await serve(() => ({ json: {} }))).url))).error?.reason).toBe('InvalidReply');
});

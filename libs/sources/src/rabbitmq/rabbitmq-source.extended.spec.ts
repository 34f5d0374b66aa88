import { makeCertificates, startRabbitmq, type Certificates, type RabbitmqServer } from '@tideline/test/servers';
import { freePort } from '@tideline/test/stack';
import { connect, type ChannelModel, type ConfirmChannel } from 'amqplib';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { describeConformance, secret, startTestHub, withClientCertificate } from '../testing/index.ts';

let certificates: Certificates;
let rabbit: RabbitmqServer;
let connection: ChannelModel;
let channel: ConfirmChannel;
let queues = 0;

beforeAll(async () => {
  certificates = await makeCertificates();
  rabbit = await startRabbitmq({ certificates });
  connection = await connect(rabbit.url);
  channel = await connection.createConfirmChannel();
});
afterAll(async () => {
  await connection.close();
  await rabbit.stop();
});

const startHub = () => startTestHub({ secrets: { password: rabbit.password, ...certificates.pem } });
const spec = (url: string, settings: object) => ({
  rabbitmq: { url, username: rabbit.username, passwordSecretRef: secret('password'), ...settings },
});
const amqp = (settings: object) => spec(`amqp://127.0.0.1:${rabbit.port}`, settings);
const management = (settings: object) => spec(`http://127.0.0.1:${rabbit.managementPort}`, settings);

async function publish(queue: string, count: number) {
  const { messageCount } = await channel.assertQueue(queue);
  for (let sent = messageCount; sent < count; sent++) channel.sendToQueue(queue, Buffer.from('x'));
  await (count === 0 ? channel.purgeQueue(queue) : channel.waitForConfirms());
}

function subject(scheme: string, port: number) {
  const queue = `mail/${++queues}`;
  return {
    port,
    spec: (address: string) => spec(`${scheme}://${address}/%2F`, { queue }),
    secrets: { password: rabbit.password },
    consume: () => channel.consume(queue, (message) => message && channel.ack(message)),
    async set(value: number) {
      await publish(queue, value);
      if (scheme === 'amqp') return;
      // The collected figures follow a moment later. The source would take live ones while a new queue has none.
      const url = `http://127.0.0.1:${port}/api/queues/%2F/${encodeURIComponent(queue)}`;
      const headers = { authorization: `Basic ${btoa(`${rabbit.username}:${rabbit.password}`)}` };
      await expect.poll(async () => (await fetch(url, { headers })).json()).toMatchObject({ messages_ready: value });
    },
  };
}

describeConformance('rabbitmq over AMQP', () => subject('amqp', rabbit.port));
describeConformance("rabbitmq's management API", () => subject('http', rabbit.managementPort));

it('sees unacknowledged messages and totals through the management API only', async () => {
  const sources = startHub();
  await publish('orders', 5);
  const [first] = [await channel.get('orders'), await channel.get('orders'), await channel.get('orders')];
  if (first) channel.ack(first);
  await expect
    .poll(() => sources.measure(management({ queue: 'orders' })))
    .toEqual({ value: 4, inProgress: 2, completionsTotal: 1 });
  expect(await sources.measure(management({ queue: 'orders', measure: 'ready' }))).toMatchObject({ value: 2 });
  expect(await sources.measure(amqp({ queue: 'orders' }))).toEqual({
    value: 2,
    scaleToZeroWarnings: [expect.stringContaining('unacknowledged')],
  });
  expect((await sources.read(amqp({ queue: 'orders', measure: 'backlog' }))).error?.message).toContain(
    'management API',
  );
});

it('reads the publish rate', async () => {
  const sources = startHub();
  let count = 0;
  const rate = async () => {
    await publish('busy', (count += 5));
    return (await sources.measure(management({ queue: 'busy', measure: 'publishRate' })))?.value;
  };
  await expect.poll(rate, { interval: 200 }).toBeGreaterThan(0);
});

it('combines the queues that match a pattern, over several pages', async () => {
  const sources = startHub();
  for (let at = 100; at < 610; at++) await channel.assertQueue(`shard.${at}`, { exclusive: true });
  for (const queue of ['shard.100', 'shard.609', 'shard.609']) channel.sendToQueue(queue, Buffer.from('x'));
  const queuePattern = '^shard\\.\\d+$';
  await expect.poll(() => sources.measure(management({ queuePattern })), { interval: 500 }).toMatchObject({ value: 3 });
  // New queues are counted live at first, and then by statistics that may have been collected before the messages came.
  const largest = () => sources.measure(management({ queuePattern, aggregate: 'max' }));
  await expect.poll(largest, { interval: 500 }).toMatchObject({ value: 2 });
  expect(await sources.measure(management({ queuePattern: '^none$' }))).toMatchObject({ value: 0 });
});

it('reports a missing queue or virtual host, and reads other queues on the same connection', async () => {
  const sources = startHub();
  await publish('present', 1);
  const results = await Promise.all(['absent', 'present'].map((queue) => sources.read(amqp({ queue }))));
  expect(results).toMatchObject([{ error: { reason: 'NotFound' } }, { measurement: { value: 1 } }]);
  expect((await sources.read(management({ queue: 'absent' }))).error?.reason).toBe('NotFound');
  expect((await sources.read(amqp({ queue: 'present', vhost: 'absent' }))).error?.message).toContain('virtual host');
});

it('logs in with a client certificate', async () => {
  const sources = startHub();
  await publish('secure', 2);
  const secured = (tls: object) => ({ rabbitmq: { url: `amqps://localhost:${rabbit.tlsPort}`, queue: 'secure', tls } });
  expect(await sources.measure(secured(withClientCertificate))).toMatchObject({ value: 2 });
  expect((await sources.read(secured({}))).error?.message).toContain('certificate');
});

it('refuses a stream, and leaves streams and dead letters out of a pattern', async () => {
  const sources = startHub();
  await channel.assertQueue('post.log', { arguments: { 'x-queue-type': 'stream' } });
  channel.sendToQueue('post.log', Buffer.from('x'));
  await Promise.all([publish('post', 2), publish('post.dead-letter', 3), publish('Post', 10)]);
  const valueOf = async (queuePattern: string) => (await sources.measure(management({ queuePattern })))?.value;
  await expect.poll(() => Promise.all(['post', '(?-i)^post', '^post.dead'].map(valueOf))).toEqual([12, 2, 3]);
  expect((await sources.read(management({ queue: 'post.log' }))).error?.message).toContain('is a stream');
});

it('reports no arrivals for a queue that is fed by dead-lettering, and warns of its publish rate', async () => {
  const sources = startHub();
  await channel.assertQueue('retried');
  await channel.assertQueue('expiring', { messageTtl: 0, deadLetterExchange: '', deadLetterRoutingKey: 'retried' });
  await channel.consume('retried', (message) => message && channel.ack(message));
  for (let sent = 0; sent < 5; sent++) channel.sendToQueue('expiring', Buffer.from('x'));
  await expect
    .poll(() => sources.measure(management({ queue: 'retried' })))
    .toEqual({ value: 0, inProgress: 0, completionsTotal: 5 });
  const rate = await sources.measure(management({ queue: 'retried', measure: 'publishRate' }));
  expect(rate?.warnings).toEqual([expect.stringContaining('dead-lettering')]);
});

it("takes Celery's URL, and goes on to the next node of a list", async () => {
  await publish('tasks', 1);
  const url = [await freePort(), rabbit.port].map((port) => `pyamqp://127.0.0.1:${port}//`).join(';');
  expect(await startHub().measure(spec(url, { queue: 'tasks' }))).toMatchObject({ value: 1 });
});

it.for(['/api/', '/api/%2F', '/#/queues'])('takes a management URL that ends in %s', async (path) => {
  await publish('linked', 1);
  const linked = spec(`http://127.0.0.1:${rabbit.managementPort}${path}`, { queue: 'linked' });
  const sources = startHub();
  await expect.poll(() => sources.measure(linked)).toMatchObject({ value: 1 });
  expect((await sources.read({ rabbitmq: { ...linked.rabbitmq, queue: 'absent' } })).error?.reason).toBe('NotFound');
});

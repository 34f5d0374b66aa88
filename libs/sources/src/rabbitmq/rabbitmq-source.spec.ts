import { makeCertificates, startRabbitmq, type Certificates, type RabbitmqServer } from '@tideline/test/servers';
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
    async set(value: number) {
      await publish(queue, value);
      if (scheme === 'amqp') return;
      // The management API's figures follow a moment later.
      const probe = startHub().follow(management({ queue }), { intervalMs: 200 });
      await probe.reaches(value);
      probe.close();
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
    .toEqual({ value: 4, inProgress: 2, arrivalsTotal: 5, completionsTotal: 1 });
  expect(await sources.measure(management({ queue: 'orders', measure: 'ready' }))).toMatchObject({ value: 2 });
  expect(await sources.measure(amqp({ queue: 'orders' }))).toEqual({ value: 2 });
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
  expect(await sources.measure(management({ queuePattern, aggregate: 'max' }))).toMatchObject({ value: 2 });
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
  expect(await sources.measure(secured(withClientCertificate))).toEqual({ value: 2 });
  expect((await sources.read(secured({}))).error?.message).toContain('certificate');
});

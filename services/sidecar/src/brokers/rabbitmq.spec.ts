import { makeCertificates, startRabbitmq, type Certificates, type RabbitmqServer } from '@tideline/test/servers';
import { eventually } from '@tideline/test/stack';
import { connect, type ConfirmChannel } from 'amqplib';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { itBehavesLikeABroker, newQueue, type Stored } from '../testing/broker-suite.ts';
import { startMain, startPod } from '../testing/pod.ts';
import { expectMutualTls } from '../testing/tls.ts';

let certificates: Certificates;
let rabbit: RabbitmqServer;
beforeAll(async () => {
  certificates = await makeCertificates();
  rabbit = await startRabbitmq({ certificates });
});
afterAll(() => rabbit.stop());

async function withChannel<T>(work: (channel: ConfirmChannel) => Promise<T>): Promise<T> {
  const connection = await connect(rabbit.url, { noDelay: true });
  const channel = await connection.createConfirmChannel();
  const result = await work(channel);
  await channel.close();
  await connection.close();
  return result;
}

// Nothing is acknowledged, so it all goes back.
const read = (queue: string): Promise<Stored[]> =>
  withChannel(async (channel) => {
    const stored: Stored[] = [];
    for (let got = await channel.get(queue); got; got = await channel.get(queue)) {
      stored.push({
        body: got.content,
        headers: { ...got.properties.headers, 'content-type': got.properties.contentType as unknown },
      });
    }
    return stored;
  });

itBehavesLikeABroker(() => ({
  source: (queue) => ({ name: 'in', rabbitmq: { url: rabbit.url, queue } }),
  sink: (queue) => ({ name: 'out', rabbitmq: { url: rabbit.url, queue } }),
  publish: (queue, bodies, headers) =>
    withChannel(async (channel) => {
      // Arguments that the sidecar does not know, so that declaring the queue again would fail.
      await channel.assertQueue(queue, { maxLength: 10_000 });
      for (const body of bodies) channel.sendToQueue(queue, Buffer.from(body), { headers });
      await channel.waitForConfirms();
    }),
  read,
  deadLetterQueue: (queue) => `${queue}.dead-letter`,
  async disconnect() {
    const url = `http://127.0.0.1:${rabbit.managementPort}/api/connections/username/${rabbit.username}`;
    const headers = { authorization: `Basic ${btoa(`${rabbit.username}:${rabbit.password}`)}` };
    expect((await fetch(url, { method: 'DELETE', headers })).status).toBe(204);
  },
}));

it('holds a message that an exchange routes nowhere, until a queue is bound', async () => {
  const queue = newQueue();
  const login = { username: rabbit.username, passwordSecretRef: { name: 'rabbit', key: 'password' } };
  const rabbitmq = { url: `amqp://127.0.0.1:${rabbit.port}`, ...login, exchange: 'amq.direct', routingKey: queue };
  const main = await startMain(({ body }) => body);
  const pod = await startPod(main, {
    sinks: [{ name: 'out', rabbitmq }],
    variables: { TIDELINE_SECRET_0: rabbit.password },
  });
  await expect.poll(async () => (await fetch(`${pod.url}/ready`)).status).toBe(204);

  const posted = pod.post('/sources/in', 'hello');
  await eventually(() => pod.logged.join().includes('no queue is bound'));
  await withChannel(async (channel) =>
    channel.bindQueue((await channel.assertQueue(queue)).queue, 'amq.direct', queue),
  );
  expect(await posted).toBe(204);
  expect(await read(queue)).toMatchObject([{ body: Buffer.from('hello') }]);
});

it('connects with mutual TLS', async () => {
  const url = `amqps://${rabbit.username}:${rabbit.password}@127.0.0.1:${rabbit.tlsPort}`;
  await expectMutualTls(certificates, (tls) => ({ name: 'out', rabbitmq: { url, queue: newQueue(), tls } }));
});

import { once } from 'node:events';
import { createServer } from 'node:http';
import { Connection, findCoordinatorV1, offsetCommitV7 } from '@platformatic/kafka';
import { makeCertificates, startKafkaFront, startKafkaMock, type KafkaMock } from '@tideline/test/servers';
import { freePort, lacksTool, runProcess, toolPath } from '@tideline/test/stack';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { describeConformance, secret, startTestHub, trusting, withClientCertificate } from '../testing/index.ts';

async function produce(mock: KafkaMock, topic: string, partition: number, records: { count: number; size?: number }) {
  const { count, size = 1 } = records;
  const args = ['-b', mock.brokers, '-P', '-t', topic, '-p', String(partition)];
  const { code } = await runProcess(await toolPath('kcat'), args, { input: `${'x'.repeat(size)}\n`.repeat(count) });
  expect(code).toBe(0);
}

async function commit(mock: KafkaMock, topic: string, offsets: number[]) {
  const [seed, coordinator] = [new Connection('test'), new Connection('test')];
  await seed.connect('127.0.0.1', mock.ports[0]!);
  const { coordinators } = await findCoordinatorV1.api.async(seed, 0, [topic]);
  await coordinator.connect('127.0.0.1', coordinators[0]!.port);
  const partitions = offsets.map((offset, at) => ({
    partitionIndex: at,
    committedOffset: BigInt(offset),
    committedLeaderEpoch: -1,
  }));
  await offsetCommitV7.api.async(coordinator, topic, -1, '', null, [{ name: topic, partitions }]);
  await Promise.all([seed.close(), coordinator.close()]);
}

describe.skipIf(await lacksTool('kcat'))('kafka', () => {
  const password = 'k4fka s3cret';
  let single: KafkaMock;
  let three: KafkaMock;

  beforeAll(async () => {
    [single, three] = await Promise.all([startKafkaMock(), startKafkaMock({ brokers: 3 })]);
    await produce(single, 'mail', 0, { count: 20 });
  });
  afterAll(() => Promise.all([single.stop(), three.stop()]));

  // Each topic has a group of the same name.
  const spec = (topic: string, settings = {}) => ({
    kafka: { brokers: three.brokers, topic, group: topic, ...settings },
  });
  const plain = { mechanism: 'PLAIN', username: 'tideline', passwordSecretRef: secret('password') };

  async function startFront(options = {}) {
    const accepts = (message: string) => message === `\0tideline\0${password}`;
    const front = await startKafkaFront({ brokerPort: single.ports[0]!, accepts, ...options });
    onTestFinished(() => front.stop());
    return front;
  }

  describeConformance('kafka', async () => {
    const front = await startFront();
    return {
      port: front.port,
      spec(brokers) {
        front.advertisedPort = Number(brokers.split(':')[1]);
        return spec('mail', { brokers, sasl: plain });
      },
      secrets: { password },
      set: (value) => commit(single, 'mail', [20 - value, 0, 0, 0]),
    };
  });

  it('sums the lag over brokers, before and after the first commit', async () => {
    const sources = startTestHub();
    await Promise.all([5, 7, 2].map((count, partition) => produce(three, 'orders', partition, { count })));
    expect(await sources.measure(spec('orders'))).toMatchObject({ value: 4 });
    expect(await sources.measure(spec('orders', { offsetReset: 'earliest' }))).toMatchObject({ value: 14 });

    await commit(three, 'orders', [1, 4, 99, 0]);
    const brokers = `127.0.0.1:${await freePort()},${three.brokers}`;
    expect(await sources.measure(spec('orders', { brokers }))).toEqual({
      value: 7,
      usefulReplicas: 4,
      arrivalsTotal: 14,
      completionsTotal: 7,
    });
    expect(await sources.measure(spec('orders', { partitions: '1-2' }))).toMatchObject({ value: 3, usefulReplicas: 2 });
    expect((await sources.read(spec('orders', { partitions: '9' }))).error?.reason).toBe('NotFound');
  });

  it('does not count records that retention has removed', async () => {
    // The mock keeps 5 MiB of each partition.
    await produce(three, 'logs', 0, { count: 20, size: 500_000 });
    await commit(three, 'logs', [1, 0, 0, 0]);
    const kept = await runProcess(await toolPath('kcat'), [
      '-b',
      three.brokers,
      '-C',
      '-t',
      'logs',
      '-p',
      '0',
      '-e',
      '-f',
      '.',
    ]);
    expect(kept.stdout.length).toBeLessThan(19);
    expect(await startTestHub().measure(spec('logs'))).toMatchObject({ value: kept.stdout.length });
  });

  it('wakes on a new record without polling', async () => {
    await produce(three, 'wake', 0, { count: 1 });
    await commit(three, 'wake', [1, 0, 0, 0]);
    const signal = startTestHub().follow(spec('wake'));
    await signal.reaches(0);
    await produce(three, 'wake', 2, { count: 1 });
    expect(await signal.reaches(1)).toMatchObject({ trigger: 'hint' });
  });

  it('logs in over TLS with a client certificate and a token from an issuer', async () => {
    const certificates = await makeCertificates();
    const front = await startFront({
      certificates,
      accepts: (message: string) => message.includes('auth=Bearer issued\x01'),
    });
    const port = await freePort();
    const issuer = createServer((_request, response) => response.end('{"access_token":"issued"}')).listen(
      port,
      '127.0.0.1',
    );
    onTestFinished(() => void issuer.close());
    await once(issuer, 'listening');
    await commit(single, 'mail', [18, 0, 0, 0]);

    const sources = startTestHub({ secrets: { ...certificates.pem, password } });
    const sasl = { ...plain, mechanism: 'OAUTHBEARER', tokenUrl: `http://127.0.0.1:${port}` };
    const secured = (tls: object) => spec('mail', { brokers: `localhost:${front.port}`, sasl, tls });
    expect(await sources.measure(secured(withClientCertificate))).toMatchObject({ value: 2 });
    expect((await sources.read(secured(trusting))).error).toBeDefined();
    expect((await sources.read(secured({}))).error?.message).toContain('certificate');
  });
});

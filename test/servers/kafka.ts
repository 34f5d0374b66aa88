import { join } from 'node:path';
import { startServer, toolPath, toolPrefix, type Server } from '../stack/index.ts';

export interface KafkaMock {
  /** One for each broker. */
  ports: number[];
  brokers: string;
  stop: Server['kill'];
}

/** librdkafka's mock cluster, which speaks the Kafka protocol. It creates topics on demand, with four partitions. */
export async function startKafkaMock({ brokers = 1 } = {}): Promise<KafkaMock> {
  const args = ['-b', '127.0.0.1:1', '-X', `test.mock.num.brokers=${brokers}`, '-P', '-t', 'keeps-the-mock-alive'];
  const addresses = /replaced with (\S+)\n/;
  const server = await startServer(await toolPath('kcat'), args, {
    // Debian's library answers ListOffsets wrongly.
    env: { LD_LIBRARY_PATH: join(await toolPrefix('librdkafka'), 'lib') },
    ready: (kcat) => addresses.test(kcat.log()),
  });
  const list = addresses.exec(server.log())?.[1] ?? '';
  return {
    brokers: list,
    ports: list.split(',').map((broker) => Number(broker.split(':')[1])),
    stop: () => server.kill(),
  };
}

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, startServer, tempDir, toolPath, type Server } from '../stack/index.ts';

export interface NatsServer extends Server {
  port: number;
  monitoringPort: number;
  url: string;
}

/** A NATS server with JetStream. `config` is added to its configuration file. */
export async function startNats(options: { config?: string } = {}): Promise<NatsServer> {
  const [port, monitoringPort] = [await freePort(), await freePort()];
  const dir = tempDir('nats');
  const config = [
    `listen: "127.0.0.1:${port}"`,
    `http: "127.0.0.1:${monitoringPort}"`,
    `server_name: "nats-${port}"`,
    `jetstream { store_dir: "${dir}" }`,
    options.config ?? '',
  ];
  writeFileSync(join(dir, 'nats.conf'), config.join('\n'));
  const server = await startServer(await toolPath('nats-server'), ['--config', join(dir, 'nats.conf')], {
    ready: (nats) => nats.log().includes('Server is ready'),
  });
  return Object.assign(server, { port, monitoringPort, url: `nats://127.0.0.1:${port}` });
}

import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { freePort } from '@tideline/test/stack';

/** Stands in front of a server, so that it can seem to stop, hang and restart without being started again. */
export interface TcpProxy {
  /** `127.0.0.1:port` */
  address: string;
  /** Passes new connections on. Those that were hanging stay silent for ever, as after a network partition. */
  start(): Promise<void>;
  /** Accepts connections, and passes nothing on. */
  hang(): void;
  /** Drops every connection and refuses new ones. */
  stop(): Promise<void>;
  /** How many connections it has accepted. */
  connections(): number;
}

export async function startTcpProxy(serverPort: number): Promise<TcpProxy> {
  const port = await freePort();
  const sockets = new Set<Socket>();
  let hanging = false;
  let accepted = 0;

  function keep(socket: Socket): Socket {
    sockets.add(socket);
    return socket.on('error', () => undefined).on('close', () => sockets.delete(socket));
  }

  const server = createServer({ noDelay: true }, (client) => {
    accepted++;
    keep(client).resume();
    if (hanging) return;
    const upstream = keep(connect({ host: '127.0.0.1', port: serverPort, noDelay: true }));
    client.pipe(upstream).pipe(client);
    client.on('close', () => upstream.destroy());
    upstream.on('error', () => client.destroy());
  });

  async function start(): Promise<void> {
    hanging = false;
    if (!server.listening) await once(server.listen(port, '127.0.0.1'), 'listening');
  }

  await start();
  return {
    address: `127.0.0.1:${String(port)}`,
    start,
    connections: () => accepted,
    hang() {
      hanging = true;
      for (const socket of sockets) socket.unpipe().resume();
    },
    async stop() {
      const closed = server.listening && once(server.close(), 'close');
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

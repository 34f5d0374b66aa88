import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import type { Telemetry } from '@tideline/telemetry';
import { isLoopback, joinHostPort } from './address.ts';
import { MAX_MESSAGE_BYTES } from './codec.ts';
import { createDispatcher, routesOf } from './dispatcher.ts';
import { createCallTimer } from './handling.ts';
import { createHealth } from './health.ts';
import { openLocalLink, type LocalServer } from './local.ts';
import type { Network } from './network.ts';
import { registerReflection } from './reflection.ts';
import { ReloadingServerCredentials } from './server-credentials.ts';
import type { Implementation } from './service.ts';
import type { TlsFiles } from './tls-files.ts';

export interface ServerOptions {
  host: string;
  /** 0 picks a free one. */
  port: number;
  tls?: TlsFiles | undefined;
  /** Allows plain text on a host other than loopback. */
  allowInsecure?: boolean | undefined;
  /** Absent means gRPC over sockets. */
  network?: Network | undefined;
  telemetry: Telemetry;
  services: Implementation[];
}

export interface RpcServer {
  /** `host:port`, with the port that was bound. */
  address: string;
  port: number;
  /** For clients in the same process. */
  local?: LocalServer;
  /** Sets what the health service answers. It starts as serving. */
  setServing(serving: boolean): void;
  /** Ends streams, refuses new calls and gives those under way 5 s to finish. */
  shutdown(): Promise<void>;
}

const SHUTDOWN_GRACE_MS = 5000;

const SERVER_OPTIONS = {
  'grpc.max_send_message_length': MAX_MESSAGE_BYTES,
  'grpc.max_receive_message_length': MAX_MESSAGE_BYTES,
  'grpc.max_concurrent_streams': 1000,
  'grpc.keepalive_time_ms': 30_000,
  'grpc.keepalive_timeout_ms': 20_000,
  'grpc.enable_channelz': 0,
};

/** Serves the given services, with health and reflection. Guards do not apply to those two. */
export async function startServer(options: ServerOptions): Promise<RpcServer> {
  const { host, tls, telemetry } = options;
  if (options.network) return serveOn(options.network, options);
  if (!tls && !options.allowInsecure && !isLoopback(host)) {
    throw new Error(`refusing to listen on ${host} without TLS: give a certificate, or allow insecure connections`);
  }
  const server = new Server(SERVER_OPTIONS);
  const startTimer = createCallTimer(telemetry);
  const dispatcher = createDispatcher(server, telemetry.log, startTimer);
  const health = createHealth(options.services.map(({ service }) => service.typeName));
  const implementations = [...options.services, health.implementation];
  for (const implementation of implementations) dispatcher.register(implementation);
  registerReflection(
    server,
    implementations.map(({ service }) => service),
  );

  const secure = tls && new ReloadingServerCredentials(tls, telemetry);
  const wanted = joinHostPort(host, options.port);
  const port = await promisify(server.bindAsync.bind(server))(
    wanted,
    secure ?? ServerCredentials.createInsecure(),
  ).catch((cause: unknown) => {
    secure?.close();
    throw new Error(`cannot listen on ${wanted}`, { cause });
  });

  let stopped: Promise<void> | undefined;
  return {
    address: joinHostPort(host, port),
    port,
    local: () =>
      openLocalLink({ services: options.services, log: telemetry.log, startTimer, isServing: () => !stopped }),
    setServing: health.setServing,
    shutdown() {
      health.setServing(false);
      secure?.close();
      dispatcher.endStreams();
      return (stopped ??= drain(server));
    },
  };
}

function serveOn(network: Network, { host, port: wanted, services, telemetry }: ServerOptions): RpcServer {
  const health = createHealth(services.map(({ service }) => service.typeName));
  const bound = network.listen(host, wanted, routesOf([...services, health.implementation], telemetry.log));
  const { port } = bound;
  return { address: joinHostPort(host, port), port, setServing: () => undefined, shutdown: () => bound.close() };
}

function drain(server: Server): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      server.forceShutdown();
      resolve();
    }, SHUTDOWN_GRACE_MS);
    server.tryShutdown(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}

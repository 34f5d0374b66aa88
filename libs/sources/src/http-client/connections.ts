import type { Socket } from 'node:net';
import { createSecureContext, type ConnectionOptions } from 'node:tls';
import type { TlsSettings } from '@tideline/api/schema';
import { tlsOptions } from '@tideline/connections';
import type { Dispatcher } from 'undici';
import type { AddressGuard } from '../address-guard.ts';
import { LIMITS } from '../fairness/namespace-share.ts';
import { messageOf, SourceError } from '../source-error.ts';
import { buildConnector, Client, ProxyAgent, tunnelClient } from './undici.ts';

/** Carries one request at a time, and connects when it is first used. */
export interface Connection {
  origin: string;
  dispatcher: Dispatcher;
  /** It has carried a request before, so the server may have closed it meanwhile. */
  reused: boolean;
  /** Keeps it for the next request. */
  release(): void;
  destroy(): void;
}

/**
 * Kept-alive connections that all have the same TLS settings. undici's own pool would go on connecting for a request
 * that was given up, so a server that never answers could hold more sockets than its namespace has reads.
 */
export interface Connections {
  /** There is no cap on busy ones: hanging requests would fill it and delay healthy ones to the same server. */
  take(url: URL, proxy: string | undefined, hostHeader: string | undefined): Connection;
  close(): void;
}

interface Hooks {
  onSocket: (socket: Socket) => Socket;
  onDisconnect: () => void;
}

// Closing those that a slow moment needed would make the next moment slower still.
const MAX_IDLE = LIMITS.readsInFlight;
const IDLE_MS = 65_000;
// Each read has a deadline of its own.
const CLIENT_OPTIONS = {
  allowH2: false,
  // Nothing is pipelined, as a connection is lent to one request. At 1, each reply costs a further callback.
  pipelining: 2,
  headersTimeout: 0,
  bodyTimeout: 0,
  keepAliveTimeout: IDLE_MS,
  keepAliveMaxTimeout: IDLE_MS,
  keepAliveTimeoutThreshold: 1000,
};

function secureOptions(settings: TlsSettings): ConnectionOptions {
  const { ca, cert, key, passphrase, ...options } = tlsOptions(settings);
  try {
    return { ...options, secureContext: createSecureContext({ ca, cert, key, passphrase }) };
  } catch (error) {
    throw new SourceError('InvalidSettings', `the certificate or key under tls is unusable: ${messageOf(error)}`);
  }
}

export function createConnections(tls: TlsSettings, guard: AddressGuard): Connections {
  const idle = new Map<string, Connection[]>();
  const all = new Set<Connection>();
  const plain = { lookup: guard.lookup, allowH2: false };
  const connectPlain = buildConnector({ ...plain, timeout: 0 });
  let secure: ConnectionOptions | undefined;
  let connectSecure: typeof connectPlain | undefined;

  function dispatcherFor(url: URL, uri: string | undefined, hooks: Hooks): Dispatcher {
    const factory = (origin: string | URL, options: object): Dispatcher =>
      new Client(origin, { ...options, ...CLIENT_OPTIONS }).on('disconnect', hooks.onDisconnect);
    const requestTls = url.protocol === 'https:' ? (secure ??= secureOptions(tls)) : undefined;
    if (uri !== undefined)
      return new ProxyAgent({ uri, factory, clientFactory: tunnelClient, requestTls, proxyTls: plain, allowH2: false });
    const connector = requestTls
      ? (connectSecure ??= buildConnector({ ...plain, ...requestTls, timeout: 0 }))
      : connectPlain;
    // undici would take the server's name from a Host header first.
    const connect: typeof connector = (target, done) =>
      hooks.onSocket(connector({ ...target, servername: requestTls?.servername ?? target.servername }, done));
    return factory(url.origin, { connect });
  }

  function open(key: string, url: URL, proxy: string | undefined): Connection {
    let socket: Socket | undefined;
    const connection: Connection = {
      origin: url.origin,
      dispatcher: dispatcherFor(url, proxy, {
        onSocket: (opened) => (socket = opened),
        onDisconnect() {
          const others = idle.get(key) ?? [];
          const index = others.indexOf(connection);
          if (index < 0) return;
          others.splice(index, 1);
          connection.destroy();
        },
      }),
      reused: false,
      release() {
        const others = idle.get(key) ?? [];
        connection.reused = true;
        if (others.length >= MAX_IDLE || !all.has(connection)) connection.destroy();
        else if (others.push(connection) === 1) idle.set(key, others);
      },
      destroy() {
        all.delete(connection);
        if (idle.get(key)?.length === 0) idle.delete(key);
        void connection.dispatcher.destroy();
        socket?.destroy();
      },
    };
    all.add(connection);
    return connection;
  }

  return {
    take(url, proxy, hostHeader) {
      const key = (proxy ?? hostHeader) ? [url.origin, proxy, hostHeader].join(' ') : url.origin;
      const known = idle.get(key)?.pop();
      if (known) return known;
      guard.checkHost(url.hostname);
      return open(key, url, proxy);
    },
    close() {
      idle.clear();
      for (const connection of all) connection.destroy();
    },
  };
}

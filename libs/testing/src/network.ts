import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  joinHostPort,
  RpcError,
  type Call,
  type Channel,
  type Network,
  type RpcCode,
  type WireCall,
} from '@tideline/rpc';
import type { SimulatedClock } from './clock.ts';
import { createFaultList, holdUp, matches, unlessAborted, type Fault, type FaultHandle } from './faults.ts';

export interface RpcInfo {
  /** The hosts of the caller and of the server. */
  from: string;
  to: string;
  /** As in the contract, such as `Decide`. */
  method: string;
}

export interface RpcFault extends Fault<RpcInfo> {
  /** Fails the call with this code, unhandled. */
  code?: RpcCode;
}

/** Carries encoded gRPC messages between the clients and servers of one process. */
export interface MemoryNetwork {
  /** The `network` option for the clients and servers on one host. */
  attach(host: string): Network & { /** Its servers vanish, and its own calls go nowhere. */ kill(): void };
  inject(fault: RpcFault): FaultHandle;
  /** Breaks the open calls that match, as a reset of their connection does. */
  reset(match: RpcFault['match']): void;
  /** Every call so far. */
  readonly calls: RpcInfo[];
}

interface Server {
  routes: Parameters<Network['listen']>[2];
  lifetime: AbortController;
  unaryCalls: Set<Promise<unknown>>;
}

const unavailable = (why: string): RpcError => new RpcError('Unavailable', why);

export function createMemoryNetwork(clock: SimulatedClock): MemoryNetwork {
  const servers = new Map<string, Server>();
  const faults = createFaultList<RpcInfo, RpcFault>();
  const calls: RpcInfo[] = [];
  const openCalls = new Map<AbortController, RpcInfo>();
  let nextPort = 40_000;

  function pick(addresses: string): [string, Server] {
    const up = addresses.split(',').filter((address) => servers.has(address));
    const address = up[calls.length % up.length] ?? '';
    const server = servers.get(address);
    if (!server) throw unavailable(`nothing listens on ${addresses} (ECONNREFUSED)`);
    return [address.replace(/:\d+$/, ''), server];
  }

  async function* deliver(server: Server, info: RpcInfo, wire: WireCall, signal: AbortSignal): AsyncGenerator<Buffer> {
    const fault = faults.take(info) ?? {};
    await nextTurn();
    await holdUp(clock, fault);
    if (fault.down) throw unavailable('the connection was refused (ECONNREFUSED)');
    if (fault.code) throw new RpcError(fault.code, 'an injected fault');
    const route = server.routes.get(wire.method);
    if (!route) throw new RpcError('Unimplemented', `${info.method} is not implemented`);
    const metadata = (name: string): string | undefined => wire.metadata[name];
    const call: Call = { signal, method: info.method, metadata, accept: () => undefined, peer: undefined };
    clock.touch();
    for await (const response of route(wire.request, call)) {
      clock.touch();
      if (fault.loseReply) throw unavailable('the connection was lost');
      yield response;
    }
  }

  async function* converse(from: string, address: string, wire: WireCall, closed: AbortSignal): AsyncGenerator<Buffer> {
    clock.touch();
    const [to, server] = pick(address);
    const info = { from, to, method: wire.method.name };
    calls.push(info);
    const ending = new AbortController();
    openCalls.set(ending, info);
    const cancel = (): void => ending.abort(new RpcError('Canceled', 'the call was cancelled'));
    const signal = AbortSignal.any([ending.signal, closed, server.lifetime.signal]);
    wire.signal?.addEventListener('abort', cancel);
    const stopTimer = clock.after(wire.timeoutMs, () =>
      ending.abort(new RpcError('DeadlineExceeded', 'Deadline exceeded')),
    );
    const responses = deliver(server, info, wire, signal);
    try {
      for (;;) {
        const next = unlessAborted(responses.next(), signal);
        if (wire.method.methodKind === 'unary') server.unaryCalls.add(next);
        const { done, value } = await next.finally(() => server.unaryCalls.delete(next));
        if (done) return;
        yield value;
      }
    } finally {
      stopTimer();
      openCalls.delete(ending);
      wire.signal?.removeEventListener('abort', cancel);
      cancel();
      responses.return(undefined).catch(() => undefined);
    }
  }

  function open(from: string, address: string, killed: AbortSignal): Channel {
    const closing = new AbortController();
    const closed = AbortSignal.any([closing.signal, killed]);
    async function* stream(wire: WireCall): AsyncIterable<Buffer> {
      // A process that was killed must not spin on its failures.
      if (killed.aborted) await holdUp(clock, { hang: true });
      yield* converse(from, address, wire, closed);
    }
    return {
      stream,
      async unary(wire) {
        for await (const response of stream(wire)) return response;
        throw new RpcError('Internal', 'no response');
      },
      connect: () => undefined,
      close: () => closing.abort(new RpcError('Canceled', 'the client is closed')),
    };
  }

  function attach(host: string): ReturnType<MemoryNetwork['attach']> {
    const life = new AbortController();
    return {
      open: (address) => open(host, address, life.signal),
      listen(boundHost, wanted, routes) {
        const port = wanted || nextPort++;
        const address = joinHostPort(boundHost, port);
        if (servers.has(address)) throw new Error(`cannot listen on ${address}: it is in use`);
        const server: Server = { routes, lifetime: new AbortController(), unaryCalls: new Set() };
        const unbind = (): boolean => servers.get(address) === server && servers.delete(address);
        servers.set(address, server);
        life.signal.addEventListener('abort', () => {
          unbind();
          server.lifetime.abort(unavailable('the connection was lost'));
        });
        return {
          port,
          async close() {
            unbind();
            await Promise.allSettled(server.unaryCalls);
            server.lifetime.abort(unavailable('the server is shutting down'));
          },
        };
      },
      kill: () => life.abort(new RpcError('Canceled', 'the process was killed')),
    };
  }

  function reset(match: RpcFault['match']): void {
    for (const [call, info] of openCalls) if (matches(info, match)) call.abort(unavailable('the connection was lost'));
  }

  return { attach, inject: (fault) => faults.inject(fault), reset, calls };
}

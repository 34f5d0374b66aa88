import type { DescMessage, DescMethod, DescService } from '@bufbuild/protobuf';
import type { Incoming, Outgoing } from './codec.ts';
import { openGrpcChannel, type ChannelOptions } from './grpc-channel.ts';
import { linkOver, type LinkCall } from './link.ts';
import type { LocalServer } from './local.ts';
import type { Network } from './network.ts';
import { RpcError } from './rpc-error.ts';

export interface ClientOptions extends ChannelOptions {
  /** The deadline of a unary call; defaults to 10 s. A stream has one only when its own options say so. */
  timeoutMs?: number | undefined;
  /** Sent as a bearer token. A function is asked for each call. */
  token?: string | (() => string | undefined | Promise<string | undefined>) | undefined;
  /** Absent means gRPC over sockets. */
  network?: Network | undefined;
  /** The server, if it is in this process. It is then called directly. */
  local?: LocalServer | undefined;
}

export interface CallOptions {
  timeoutMs?: number | undefined;
  signal?: AbortSignal | undefined;
  metadata?: Record<string, string> | undefined;
}

type ClientMethod<Method> = Method extends {
  methodKind: infer Kind;
  input: infer Input extends DescMessage;
  output: infer Output extends DescMessage;
}
  ? (
      request: Outgoing<Input>,
      options?: CallOptions,
    ) => Kind extends 'server_streaming' ? AsyncIterable<Incoming<Output>> : Promise<Incoming<Output>>
  : never;

export type Client<Service extends DescService> = {
  [Name in keyof Service['method']]: ClientMethod<Service['method'][Name]>;
} & {
  /** Starts to connect, so that the first call need not wait for it. */
  connect(): void;
  /** Cancels the calls that are open. */
  close(): void;
};

const DEFAULT_TIMEOUT_MS = 10_000;

/** A typed client that connects on first use. Every failure is an RpcError. */
export function createClient<Service extends DescService>(service: Service, options: ClientOptions): Client<Service> {
  const link = options.local?.() ?? linkOver(options.network?.open(options.address) ?? openGrpcChannel(options));
  let closed = false;

  function checkOpen(signal: AbortSignal | undefined): void {
    if (closed) throw new RpcError('Canceled', 'the client is closed');
    if (signal?.aborted) throw new RpcError('Canceled', 'the call was cancelled');
  }

  async function prepare(call: CallOptions, timeoutMs: number): Promise<LinkCall> {
    const bearer = typeof options.token === 'function' ? await options.token() : options.token;
    const metadata = { ...(bearer ? { authorization: `Bearer ${bearer.trim()}` } : {}), ...call.metadata };
    return { metadata, timeoutMs: call.timeoutMs ?? timeoutMs, signal: call.signal };
  }

  async function unary(method: DescMethod, request: unknown, call: CallOptions = {}): Promise<unknown> {
    const prepared = await prepare(call, options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    checkOpen(call.signal);
    return link.unary(method, request, prepared);
  }

  async function* stream(method: DescMethod, request: unknown, call: CallOptions = {}): AsyncIterable<unknown> {
    const prepared = await prepare(call, Infinity);
    checkOpen(call.signal);
    for await (const message of link.stream(method, request, prepared)) {
      checkOpen(call.signal);
      yield message;
    }
  }

  const methods = service.methods.map((method) => {
    const invoke = method.methodKind === 'server_streaming' ? stream : unary;
    return [method.localName, (request: unknown, call?: CallOptions) => invoke(method, request, call)];
  });
  return {
    ...Object.fromEntries(methods),
    connect() {
      if (!closed) link.connect();
    },
    close() {
      closed = true;
      link.close();
    },
  } as Client<Service>;
}

import type { DescMessage, DescMethod, DescService } from '@bufbuild/protobuf';
import { ChannelCredentials, Client as Channel, Metadata } from '@grpc/grpc-js';
import { parseAddresses } from './address.ts';
import { ReloadingChannelCredentials, type ClientTls } from './client-credentials.ts';
import { asIs, decode, encode, MAX_MESSAGE_BYTES, pathOf, type Incoming, type Outgoing } from './codec.ts';
import { balancedTarget, type Lookup } from './resolver.ts';
import { fromWireStatus, RpcError, type WireStatus } from './rpc-error.ts';

export interface ClientOptions {
  /** `host:port`, or several separated by commas. Calls take turns over every address of every host. */
  address: string;
  /** Absent means plain text. */
  tls?: ClientTls | undefined;
  /** The name that the server's certificate must have. Defaults to the host. */
  serverName?: string | undefined;
  /** The deadline of a unary call; defaults to 10 s. A stream has one only when its own options say so. */
  timeoutMs?: number | undefined;
  /** Sent as a bearer token. A function is asked for each call. */
  token?: string | (() => string | undefined | Promise<string | undefined>) | undefined;
  /** The time between pings while calls are open; defaults to 5 s. On a quiet stream, many servers allow only 5 minutes. */
  keepAliveMs?: number;
  /** Replaces DNS, for instance to vet addresses. It is also asked about hosts that are IP addresses. */
  lookup?: Lookup;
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
  const channel = openChannel(options);
  const openCalls = new Set<() => void>();
  let closed = false;

  function checkOpen(signal: AbortSignal | undefined): void {
    if (closed) throw new RpcError('Canceled', 'the client is closed');
    if (signal?.aborted) throw new RpcError('Canceled', 'the call was cancelled');
  }

  function track(wire: { cancel(): void }, signal: AbortSignal | undefined): () => void {
    const cancel = (): void => {
      wire.cancel();
    };
    openCalls.add(cancel);
    signal?.addEventListener('abort', cancel);
    return () => {
      openCalls.delete(cancel);
      signal?.removeEventListener('abort', cancel);
    };
  }

  async function unary(method: DescMethod, request: unknown, call: CallOptions = {}): Promise<unknown> {
    const deadline = Date.now() + (call.timeoutMs ?? options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    const bytes = encode(method.input, request, 'InvalidArgument');
    const metadata = await metadataOf(options, call);
    checkOpen(call.signal);
    const response = await new Promise<Buffer>((resolve, reject) => {
      const wire = channel.makeUnaryRequest(
        pathOf(method),
        asIs,
        asIs,
        bytes,
        metadata,
        { deadline },
        (error, value) => {
          release();
          if (value) resolve(value);
          else reject(fromWireStatus(error as WireStatus));
        },
      );
      const release = track(wire, call.signal);
    });
    return decode(method.output, response, 'Internal');
  }

  async function* stream(method: DescMethod, request: unknown, call: CallOptions = {}): AsyncIterable<unknown> {
    const deadline = Date.now() + (call.timeoutMs ?? Infinity);
    const bytes = encode(method.input, request, 'InvalidArgument');
    const metadata = await metadataOf(options, call);
    checkOpen(call.signal);
    const wire = channel.makeServerStreamRequest(pathOf(method), asIs, asIs, bytes, metadata, { deadline });
    const release = track(wire, call.signal);
    let failure: RpcError | undefined;
    // An error event would make Node's iterator drop the messages that came before it.
    const emit = wire.emit.bind(wire) as (event: string, ...values: unknown[]) => boolean;
    wire.emit = (event: string, ...values: unknown[]) => {
      if (event !== 'error') return emit(event, ...values);
      failure ??= fromWireStatus({ details: '', code: 0, ...(values[0] as Partial<WireStatus>) });
      return true;
    };
    try {
      for await (const message of wire) {
        checkOpen(call.signal);
        yield decode(method.output, message as Buffer, 'Internal');
      }
      if (failure) throw failure;
    } finally {
      release();
      wire.cancel();
    }
  }

  const methods = service.methods.map((method) => {
    const invoke = method.methodKind === 'server_streaming' ? stream : unary;
    return [method.localName, (request: unknown, call?: CallOptions) => invoke(method, request, call)];
  });
  return {
    ...Object.fromEntries(methods),
    connect() {
      if (!closed) channel.getChannel().getConnectivityState(true);
    },
    close() {
      closed = true;
      for (const cancel of openCalls) cancel();
      channel.close();
    },
  } as Client<Service>;
}

function openChannel({ address, tls, serverName, lookup, keepAliveMs = 5000 }: ClientOptions): Channel {
  const addresses = parseAddresses(address);
  const { target, options } = balancedTarget(addresses, lookup);
  const credentials = tls
    ? new ReloadingChannelCredentials(tls, serverName ? [serverName] : addresses.map(({ host }) => host))
    : ChannelCredentials.createInsecure();
  return new Channel(target, credentials, {
    ...options,
    'grpc.max_send_message_length': MAX_MESSAGE_BYTES,
    'grpc.max_receive_message_length': MAX_MESSAGE_BYTES,
    'grpc.keepalive_time_ms': keepAliveMs,
    'grpc.keepalive_timeout_ms': 5000,
    'grpc.initial_reconnect_backoff_ms': 100,
    'grpc.max_reconnect_backoff_ms': 1000,
    // The first call after a quiet night is the one that wakes a workload.
    'grpc.client_idle_timeout_ms': 2 ** 31 - 1,
    'grpc.use_local_subchannel_pool': 1,
    'grpc.enable_http_proxy': 0,
    'grpc.enable_channelz': 0,
  });
}

async function metadataOf({ token }: ClientOptions, call: CallOptions): Promise<Metadata> {
  const bearer = typeof token === 'function' ? await token() : token;
  const metadata = new Metadata();
  const entries = { ...(bearer ? { authorization: `Bearer ${bearer.trim()}` } : {}), ...call.metadata };
  for (const [name, value] of Object.entries(entries)) {
    try {
      metadata.set(name, value);
    } catch {
      // The error of grpc-js quotes the value, which may be a credential.
      throw new RpcError('InvalidArgument', `the metadata "${name}" has characters that a header cannot hold`);
    }
  }
  return metadata;
}

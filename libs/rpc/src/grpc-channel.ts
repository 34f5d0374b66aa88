import { ChannelCredentials, Client as GrpcClient, Metadata, status } from '@grpc/grpc-js';
import { parseAddresses } from './address.ts';
import { ReloadingChannelCredentials, type ClientTls } from './client-credentials.ts';
import { asIs, MAX_MESSAGE_BYTES, pathOf } from './codec.ts';
import type { Channel, WireCall } from './network.ts';
import { balancedTarget, type Lookup } from './resolver.ts';
import { fromWireStatus, RpcError, type WireStatus } from './rpc-error.ts';

export interface ChannelOptions {
  /** `host:port`, or several separated by commas. Calls take turns over every address of every host. */
  address: string;
  /** Absent means plain text. */
  tls?: ClientTls | undefined;
  /** The name that the server's certificate must have. Defaults to the host. */
  serverName?: string | undefined;
  /** The time between pings while calls are open; defaults to 5 s. On a quiet stream, many servers allow only 5 minutes. */
  keepAliveMs?: number;
  /** Takes a unary call's reply as it comes. The status follows in a later packet, and is then ignored. */
  replyBeforeStatus?: boolean;
  /** Replaces DNS, for instance to vet addresses. It is also asked about hosts that are IP addresses. */
  lookup?: Lookup;
}

export function openGrpcChannel(options: ChannelOptions): Channel {
  const client = dial(options);
  const openCalls = new Set<() => void>();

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

  // The client's own unary call shows no reply before its status, and makes a stack trace for each call.
  function unary({ method, request, metadata, timeoutMs, signal }: WireCall): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const headers = toMetadata(metadata);
      const wire = client.getChannel().createCall(pathOf(method), Date.now() + timeoutMs, undefined, null, undefined);
      const cancel = (): void => {
        wire.cancelWithStatus(status.CANCELLED, 'Cancelled on client');
      };
      const release = track({ cancel }, signal);
      let reply: Buffer | undefined;
      wire.start(headers, {
        onReceiveMetadata: () => undefined,
        onReceiveMessage(message: Buffer) {
          if (reply) wire.cancelWithStatus(status.UNIMPLEMENTED, 'the server sent more than one reply');
          else wire.startRead();
          reply ??= message;
          if (options.replyBeforeStatus) resolve(reply);
        },
        onReceiveStatus(ending) {
          release();
          if (ending.code !== status.OK) reject(fromWireStatus(ending));
          else if (reply) resolve(reply);
          else reject(new RpcError('Unimplemented', 'the server sent no reply'));
        },
      });
      wire.startRead();
      wire.sendMessageWithContext({}, request);
      wire.halfClose();
    });
  }

  async function* stream({ method, request, metadata, timeoutMs, signal }: WireCall): AsyncIterable<Buffer> {
    const deadline = Date.now() + timeoutMs;
    const wire = client.makeServerStreamRequest(pathOf(method), asIs, asIs, request, toMetadata(metadata), {
      deadline,
    });
    const release = track(wire, signal);
    let failure: RpcError | undefined;
    // An error event would make Node's iterator drop the messages that came before it.
    const emit = wire.emit.bind(wire) as (event: string, ...values: unknown[]) => boolean;
    wire.emit = (event: string, ...values: unknown[]) => {
      if (event !== 'error') return emit(event, ...values);
      failure ??= fromWireStatus({ details: '', code: 0, ...(values[0] as Partial<WireStatus>) });
      return true;
    };
    try {
      yield* wire;
      if (failure) throw failure;
    } finally {
      release();
      wire.cancel();
    }
  }

  return {
    unary,
    stream,
    connect() {
      client.getChannel().getConnectivityState(true);
    },
    close() {
      for (const cancel of openCalls) cancel();
      client.close();
    },
  };
}

function dial({ address, tls, serverName, lookup, keepAliveMs = 5000 }: ChannelOptions): GrpcClient {
  const addresses = parseAddresses(address);
  const { target, options } = balancedTarget(addresses, lookup);
  const credentials = tls
    ? new ReloadingChannelCredentials(tls, serverName ? [serverName] : addresses.map(({ host }) => host))
    : ChannelCredentials.createInsecure();
  return new GrpcClient(target, credentials, {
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

function toMetadata(entries: Record<string, string>): Metadata {
  const metadata = new Metadata();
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

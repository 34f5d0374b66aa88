import type { DescMethod } from '@bufbuild/protobuf';
import { decode, encode } from './codec.ts';
import type { Channel, WireCall } from './network.ts';

export type LinkCall = Omit<WireCall, 'method' | 'request'>;

/** Carries a client's messages to its server. Every failure is an RpcError. */
export interface Link extends Pick<Channel, 'connect' | 'close'> {
  unary(method: DescMethod, request: unknown, call: LinkCall): Promise<unknown>;
  stream(method: DescMethod, request: unknown, call: LinkCall): AsyncIterable<unknown>;
}

export function linkOver(channel: Channel): Link {
  const encoded = (method: DescMethod, request: unknown, call: LinkCall): WireCall => ({
    ...call,
    method,
    request: encode(method.input, request, 'InvalidArgument'),
  });
  return {
    unary: async (method, request, call) =>
      decode(method.output, await channel.unary(encoded(method, request, call)), 'Internal'),
    async *stream(method, request, call) {
      for await (const message of channel.stream(encoded(method, request, call)))
        yield decode(method.output, message, 'Internal');
    },
    connect() {
      channel.connect();
    },
    close() {
      channel.close();
    },
  };
}

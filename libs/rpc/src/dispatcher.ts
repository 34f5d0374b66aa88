import { once } from 'node:events';
import type { DescMethod } from '@bufbuild/protobuf';
import type { handleServerStreamingCall, handleUnaryCall, Server, ServerWritableStream } from '@grpc/grpc-js';
import type { Logger } from '@tideline/telemetry';
import { asIs, decode, encode, pathOf } from './codec.ts';
import { asRpcError, invokeHandler, type CallTimer } from './handling.ts';
import type { Route } from './network.ts';
import { RpcError, toWireStatus } from './rpc-error.ts';
import { abortedOnCancel, describeCall } from './server-call.ts';
import type { Call, Implementation } from './service.ts';

/** Runs handlers for a server: guards, coding, errors and metrics. */
export interface Dispatcher {
  register(implementation: Implementation): void;
  /** Ends the streams that would never finish by themselves. */
  endStreams(): void;
}

type Invoke = (request: Buffer, call: Call) => Promise<unknown>;

export function createDispatcher(server: Server, log: Logger, startTimer: CallTimer): Dispatcher {
  const openStreams = new Map<() => void, { finite: boolean }>();

  function unary(method: DescMethod, invoke: Invoke): handleUnaryCall<Buffer, Buffer> {
    return (wire, respond) => {
      const record = startTimer(method);
      invoke(wire.request, describeCall(wire, method.name))
        .then((response) => {
          respond(null, encode(method.output, response, 'Internal'));
          record('Ok');
        })
        .catch((error: unknown) => {
          const failure = wire.cancelled
            ? new RpcError('Canceled', 'the caller has gone')
            : asRpcError(error, method, log);
          respond(toWireStatus(failure));
          record(failure.code);
        });
    };
  }

  function streaming(method: DescMethod, invoke: Invoke, finite = false): handleServerStreamingCall<Buffer, Buffer> {
    return (wire) => {
      const record = startTimer(method);
      const controller = abortedOnCancel(wire);
      const finish = (failure?: RpcError): void => {
        if (!openStreams.delete(interrupt)) return;
        if (failure) wire.emit('error', toWireStatus(failure));
        else wire.end();
        record(failure?.code ?? 'Ok');
        controller.abort();
      };
      const interrupt = (): void => {
        finish(new RpcError('Unavailable', 'the server is shutting down'));
      };
      openStreams.set(interrupt, { finite });
      wire.once('cancelled', () => {
        if (openStreams.delete(interrupt)) record('Canceled');
      });
      invoke(wire.request, describeCall(wire, method.name, controller.signal))
        .then(async (responses) => {
          await pump(responses as AsyncIterable<unknown>, wire, method, controller.signal);
          finish();
        })
        .catch((error: unknown) => {
          if (!controller.signal.aborted) finish(asRpcError(error, method, log));
        });
    };
  }

  return {
    register(implementation) {
      for (const method of implementation.service.methods) {
        const invoke = invokerOf(implementation, method);
        if (method.methodKind === 'unary') server.register(pathOf(method), unary(method, invoke), asIs, asIs, 'unary');
        else if (method.methodKind === 'server_streaming') {
          server.register(
            pathOf(method),
            streaming(method, invoke, implementation.finiteStreams),
            asIs,
            asIs,
            'serverStream',
          );
        } else throw new Error(`${pathOf(method)}: streams from the client are not supported`);
      }
    },
    endStreams() {
      for (const [interrupt, { finite }] of openStreams) if (!finite) interrupt();
    },
  };
}

async function pump(
  responses: AsyncIterable<unknown>,
  wire: ServerWritableStream<Buffer, Buffer>,
  method: DescMethod,
  signal: AbortSignal,
): Promise<void> {
  for await (const response of responses) {
    if (signal.aborted) return;
    if (!wire.write(encode(method.output, response, 'Internal'))) await once(wire, 'drain', { signal });
  }
}

/** The methods of some services, for a network other than gRPC's. */
export function routesOf(implementations: Implementation[], log: Logger): Map<DescMethod, Route> {
  const routeOf = (method: DescMethod, invoke: Invoke): Route =>
    async function* (request, call) {
      try {
        const result = await invoke(request, call);
        const responses = method.methodKind === 'unary' ? [result] : (result as AsyncIterable<unknown>);
        for await (const response of responses) yield encode(method.output, response, 'Internal');
      } catch (error) {
        call.signal.throwIfAborted();
        throw asRpcError(error, method, log);
      }
    };
  return new Map(
    implementations.flatMap((each) =>
      each.service.methods.map((method) => [method, routeOf(method, invokerOf(each, method))] as const),
    ),
  );
}

function invokerOf(implementation: Implementation, method: DescMethod): Invoke {
  return (request, call) =>
    invokeHandler(implementation, method, () => decode(method.input, request, 'InvalidArgument'), call);
}

import type { DescMethod } from '@bufbuild/protobuf';
import type { Logger } from '@tideline/telemetry';
import { copy } from './codec.ts';
import { asRpcError, invokeHandler, type CallTimer } from './handling.ts';
import type { Link, LinkCall } from './link.ts';
import { NO_ANSWER_IN_TIME, RpcError } from './rpc-error.ts';
import type { Call, Implementation } from './service.ts';

/** A server as its own process calls it: with its guards, deadlines, errors and metrics, but no sockets or bytes. */
export type LocalServer = () => Link;

interface LocalServerOptions {
  services: Implementation[];
  log: Logger;
  startTimer: CallTimer;
  isServing: () => boolean;
}

/** One call that is under way. */
interface OpenCall {
  call: Call;
  /** Rejects once the call is cancelled or out of time. */
  givenUp: Promise<never>;
  end: (code: string) => void;
}

export function openLocalLink({ services, log, startTimer, isServing }: LocalServerOptions): Link {
  const cancels = new Set<() => void>();

  function begin(method: DescMethod, { metadata, timeoutMs, signal }: LinkCall): OpenCall {
    if (!isServing()) throw new RpcError('Unavailable', 'the server is shutting down');
    const record = startTimer(method);
    const { promise: givenUp, reject } = Promise.withResolvers<never>();
    // Most handlers never ask for their signal.
    let controller: AbortController | undefined;
    let over = false;
    const giveUp = (error: RpcError): void => {
      reject(error);
      over = true;
      controller?.abort();
    };
    const cancel = (): void => {
      giveUp(new RpcError('Canceled', 'the call was cancelled'));
    };
    const expire = (): void => {
      giveUp(new RpcError('DeadlineExceeded', NO_ANSWER_IN_TIME));
    };
    const timer = timeoutMs === Infinity ? undefined : setTimeout(expire, timeoutMs);
    cancels.add(cancel);
    signal?.addEventListener('abort', cancel);
    const call: Call = {
      method: method.name,
      metadata: (name) => metadata[name],
      accept: () => undefined,
      peer: undefined,
      get signal() {
        return over ? AbortSignal.abort() : (controller ??= new AbortController()).signal;
      },
    };
    function end(code: string): void {
      clearTimeout(timer);
      cancels.delete(cancel);
      signal?.removeEventListener('abort', cancel);
      controller?.abort();
      record(code);
    }
    return { call, givenUp, end };
  }

  function invoke(method: DescMethod, request: unknown, call: Call): Promise<unknown> {
    const implementation = services.find(({ service }) => service === method.parent);
    if (!implementation) throw new RpcError('Unimplemented', `${method.name} is not implemented`);
    return invokeHandler(implementation, method, () => request, call);
  }

  return {
    async unary(method, given, options) {
      const request = copy(method.input, given, 'InvalidArgument');
      const { call, givenUp, end } = begin(method, options);
      let failure: RpcError | undefined;
      try {
        return copy(method.output, await Promise.race([invoke(method, request, call), givenUp]), 'Internal');
      } catch (error) {
        throw (failure = asRpcError(error, method, log));
      } finally {
        end(failure?.code ?? 'Ok');
      }
    },
    async *stream(method, given, options) {
      const request = copy(method.input, given, 'InvalidArgument');
      const { call, givenUp, end } = begin(method, options);
      let responses: AsyncIterator<unknown> | undefined;
      let code = 'Canceled';
      try {
        const stream = (await Promise.race([invoke(method, request, call), givenUp])) as AsyncIterable<unknown>;
        responses = stream[Symbol.asyncIterator]();
        for (;;) {
          const next = await Promise.race([givenUp, responses.next()]);
          if (next.done) break;
          yield copy(method.output, next.value, 'Internal');
        }
        code = 'Ok';
      } catch (error) {
        const failure = asRpcError(error, method, log);
        code = failure.code;
        throw failure;
      } finally {
        end(code);
        responses?.return?.().catch(() => undefined);
      }
    },
    connect: () => undefined,
    close() {
      for (const cancel of cancels) cancel();
    },
  };
}

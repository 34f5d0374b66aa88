// What a server does for a call, however it arrived.
import type { DescMethod } from '@bufbuild/protobuf';
import { InvalidField } from '@tideline/contracts';
import { histogram, type Logger, type Telemetry } from '@tideline/telemetry';
import { RpcError } from './rpc-error.ts';
import type { Call, Implementation } from './service.ts';

/** Starts to time a call, and gives what records its end. */
export type CallTimer = (method: DescMethod) => (code: string) => void;

export function createCallTimer({ meter }: Telemetry): CallTimer {
  const durations = histogram(meter, 'tideline_rpc_server_duration_seconds');
  return (method) => {
    const startMs = performance.now();
    return (code) => {
      durations.record((performance.now() - startMs) / 1000, { method: method.name, code });
    };
  };
}

/** The request is read only once the guard has admitted the caller. */
export async function invokeHandler(
  { handlers, guard }: Implementation,
  method: DescMethod,
  readRequest: () => unknown,
  call: Call,
): Promise<unknown> {
  if (guard) await guard(call);
  const handler = handlers[method.localName];
  if (!handler) throw new RpcError('Unimplemented', `${method.name} is not implemented`);
  return handler.call(handlers, readRequest(), call);
}

export function asRpcError(error: unknown, method: DescMethod, log: Logger): RpcError {
  if (error instanceof InvalidField) return new RpcError('InvalidArgument', error.message);
  if (error instanceof RpcError && error.code !== 'Internal') return error;
  log.error({ method: method.name, error, stack: (error as Error | undefined)?.stack }, 'a call failed');
  return error instanceof RpcError ? error : new RpcError('Internal', "internal error: see the server's log");
}

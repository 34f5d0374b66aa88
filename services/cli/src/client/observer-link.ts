import { ObserverService } from '@tideline/contracts/observer';
import { createClient, RpcError, type Client, type ClientOptions } from '@tideline/rpc';

/** An observer that has answered. */
export interface ObserverLink {
  client: Client<typeof ObserverService>;
  close(): void;
}

const PROBE_TIMEOUT_MS = 8000;
// Longer than the longest read that ReadSource allows.
const CALL_TIMEOUT_MS = 35_000;

export function hasCode(error: unknown, ...codes: RpcError['code'][]): error is RpcError {
  return error instanceof RpcError && codes.includes(error.code);
}

/** Connects, and checks that an observer answers and knows the caller. */
export async function openLink(options: ClientOptions, onClose?: () => void): Promise<ObserverLink> {
  const client = createClient(ObserverService, { ...options, timeoutMs: CALL_TIMEOUT_MS });
  const close = (): void => {
    client.close();
    onClose?.();
  };
  try {
    // It is refused for naming nothing, but only after the caller has been identified.
    await client.getPolicy({}, { timeoutMs: PROBE_TIMEOUT_MS });
  } catch (error) {
    if (hasCode(error, 'InvalidArgument')) return { client, close };
    close();
    throw error;
  }
  return { client, close };
}

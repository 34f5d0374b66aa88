import type { Plain } from '@tideline/contracts';
import { ExternalTargetService, type SetCountRequest } from '@tideline/contracts/external_target';
import { createClient, RpcError, type Endpoint } from '@tideline/rpc';
import { errorMessage } from '@tideline/telemetry';
import { Refusal } from '../refusal.ts';

/** The external targets that the operator registered. */
export interface ExternalTargets {
  setCount(name: string, request: Plain<SetCountRequest>): Promise<void>;
  close(): void;
}

const CALL_TIMEOUT_MS = 5000;

export function connectExternalTargets(registered: ReadonlyMap<string, Endpoint>): ExternalTargets {
  const clients = new Map(
    [...registered].map(([name, endpoint]) => [
      name,
      createClient(ExternalTargetService, { ...endpoint, timeoutMs: CALL_TIMEOUT_MS }),
    ]),
  );
  return {
    async setCount(name, request) {
      const client = clients.get(name);
      if (!client) throw new Refusal('TargetNotRegistered', `the actuator has no --external-target named "${name}"`);
      await client.setCount(request).catch((error: unknown) => {
        const moved = error instanceof RpcError && error.code === 'Aborted';
        throw new Refusal(moved ? 'Stale' : 'WriteFailed', `external target "${name}": ${errorMessage(error)}`);
      });
    },
    close() {
      for (const client of clients.values()) client.close();
    },
  };
}

import { DeciderService } from '@tideline/contracts/decider';
import { implement, requirePeer, startServer, type Listener, type RunningService } from '@tideline/rpc';
import type { Telemetry } from '@tideline/telemetry';
import type { Clock } from '@tideline/timing';
import { createDecide } from './decide.ts';

export interface DeciderOptions {
  listen: Listener;
  clock: Clock;
  telemetry: Telemetry;
  /** Under TLS, also serve callers that do not have the observer's certificate. */
  allowAnonymous: boolean;
}

export async function startDecider({
  listen,
  clock,
  telemetry,
  allowAnonymous,
}: DeciderOptions): Promise<RunningService> {
  const access = listen.tls && !allowAnonymous ? { guard: requirePeer('tideline-observer') } : {};
  const service = implement(DeciderService, { decide: createDecide(clock, telemetry) }, access);
  const server = await startServer({ ...listen, telemetry, services: [service] });
  return { address: server.address, local: server.local, ready: () => true, stop: () => server.shutdown() };
}

import { InvalidField } from '@tideline/contracts';
import { MAX_BATCH } from './batcher.ts';
import type { ClientOptions } from './client.ts';
import type { ServerOptions } from './server.ts';

/** Where and how a service listens. */
export type Listener = Pick<ServerOptions, 'host' | 'port' | 'tls' | 'allowInsecure' | 'network'>;

/** Where and how to reach a service. */
export type Endpoint = Pick<ClientOptions, 'address' | 'tls' | 'serverName' | 'network' | 'local'>;

export interface RunningService extends Pick<Endpoint, 'address' | 'local'> {
  ready(): boolean;
  /** Finishes what is under way first. */
  stop(): Promise<void>;
}

export function checkBatch(field: string, items: readonly unknown[]): void {
  if (items.length === 0) throw new InvalidField(field, 'give at least one');
  if (items.length > MAX_BATCH)
    throw new InvalidField(field, `give at most ${String(MAX_BATCH)} in one call, not ${String(items.length)}`);
}

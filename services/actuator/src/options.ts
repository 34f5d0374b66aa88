import type { Endpoint, Listener } from '@tideline/rpc';
import type { ActuatorContext } from './kind.ts';

export interface ActuatorOptions extends ActuatorContext {
  listen: Listener;
  /** Where the observers keep their Leases. */
  leaseNamespace: string;
  externalTargets: ReadonlyMap<string, Endpoint>;
}

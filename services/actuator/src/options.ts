import type { HandoverSettings } from '@tideline/keda';
import type { Endpoint, Listener } from '@tideline/rpc';
import type { ActuatorContext } from './kind.ts';

export interface ActuatorOptions extends ActuatorContext {
  listen: Listener;
  /** Where the observers keep their Leases. */
  leaseNamespace: string;
  /** Set to act on ScaledObjects and ScaledJobs too. */
  keda?: HandoverSettings | undefined;
  /** The image of Workers' sidecars. */
  sidecarImage?: string | undefined;
  externalTargets: ReadonlyMap<string, Endpoint>;
  /** Holds one folder of credentials for each node provider that needs them. */
  nodeProviderTlsDir?: string | undefined;
  /** For a management cluster's proxy and credential plugin. */
  env?: NodeJS.ProcessEnv;
}

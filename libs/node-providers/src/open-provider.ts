import { InvalidField } from '@tideline/contracts';
import type { NodeScalerSpec } from '@tideline/api/node-scaler';
import type { Environment } from '@tideline/telemetry';
import { createClusterApiProvider } from './cluster-api/provider.ts';
import { createExternalGrpcProvider } from './external-grpc.ts';
import type { NodeProvider, ProviderContext } from './provider.ts';

const DEFAULT_PROVIDER_TLS_DIR = '/etc/tideline/node-providers';

export interface ProviderOptions {
  /** Holds a folder of TLS files for each external provider, and one with a kubeconfig for each management cluster. */
  nodeProviderTlsDir?: string | undefined;
  /** For a management cluster's proxy and credential plugin. */
  env?: Environment | undefined;
  /** Whether readings have the provider's description of a node. Default true. */
  withTemplate?: boolean;
}

export function openProvider(
  { clusterApi, externalGrpc }: NodeScalerSpec['provider'],
  { kube, clock, telemetry }: ProviderContext,
  { nodeProviderTlsDir: tlsRoot = DEFAULT_PROVIDER_TLS_DIR, env = {}, withTemplate = true }: ProviderOptions = {},
): NodeProvider {
  const setup = { kube, clock, telemetry, tlsRoot, env, withTemplate };
  if (clusterApi) return createClusterApiProvider(clusterApi, setup);
  if (externalGrpc) return createExternalGrpcProvider(externalGrpc, setup);
  throw new InvalidField('spec.provider', 'set one of clusterApi, externalGrpc');
}

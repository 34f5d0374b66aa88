import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { CONFIG_MAPS, PODS, SERVICE_ACCOUNTS, type KubeObject } from '@tideline/kube';
import type { ClientOptions } from '@tideline/rpc';
import { errorMessage } from '@tideline/telemetry';
import type { ClientFlags } from '../options/client-flags.ts';
import type { Cluster } from './cluster.ts';
import { openLink, type ObserverLink } from './observer-link.ts';

interface Pod extends KubeObject {
  spec: { containers: { ports?: { name?: string; containerPort: number }[] }[] };
  status?: { conditions?: { type: string; status: string }[] };
}

const OBSERVERS = 'app.kubernetes.io/name=tideline,app.kubernetes.io/component=observer';
const DEFAULT_PORT = 7401;
const VIEWER = 'tideline-viewer';

function needCluster(cluster: Cluster | Error, instead: string): Cluster['kube'] {
  if (cluster instanceof Error) throw new Error(`give ${instead}, since ${cluster.message}`);
  return cluster.kube;
}

async function authorityOf(flags: ClientFlags, cluster: Cluster | Error): Promise<string> {
  if (flags.observerCa) return readFile(flags.observerCa, 'utf8');
  const name = { namespace: flags.systemNamespace, name: 'tideline-ca' };
  const stored = await needCluster(cluster, '--observer-ca').get<{ data?: Record<string, string> }>(CONFIG_MAPS, name);
  const ca = stored?.data?.['ca.crt'];
  if (!ca) throw new Error(`there is no ca.crt in the ConfigMap ${name.namespace}/${name.name}: give --observer-ca`);
  return ca;
}

async function tokenOf(flags: ClientFlags, cluster: Cluster | Error): Promise<ClientOptions['token']> {
  if (flags.token) return flags.token;
  const kube = needCluster(cluster, '--token');
  if (kube.bearerToken()) return () => kube.bearerToken();
  const request = { metadata: { name: VIEWER }, spec: { expirationSeconds: 600 } };
  const { status } = await kube
    .create<{ status: { token: string } }>(SERVICE_ACCOUNTS, flags.systemNamespace, request, { subresource: 'token' })
    .catch((error: unknown) => {
      const advice = 'your kubeconfig has no token, so give --token "$(kubectl create token ACCOUNT)"';
      throw new Error(`${advice}; requesting one of ${VIEWER} failed: ${errorMessage(error)}`);
    });
  return status.token;
}

/** The only way in which a token is sent: to a server that the installation's CA, or the user's, vouches for. */
export async function secureOptions(
  flags: ClientFlags,
  cluster: Cluster | Error,
): Promise<Omit<ClientOptions, 'address'>> {
  const ca = await authorityOf(flags, cluster);
  return { tls: { ca }, serverName: 'tideline-observer', token: await tokenOf(flags, cluster) };
}

function isServing({ metadata, status }: Pod): boolean {
  return !metadata.deletionTimestamp && !!status?.conditions?.some((c) => c.type === 'Ready' && c.status === 'True');
}

/** Reaches an observer's pod by a port-forward through the API server. */
export async function reachInstalled(flags: ClientFlags, cluster: Cluster): Promise<ObserverLink> {
  const { kube } = cluster;
  const namespace = flags.systemNamespace;
  const pods = await kube.list<Pod>(PODS, { namespace, labelSelector: OBSERVERS });
  if (pods.length === 0) throw new Error(`none is installed in namespace "${namespace}" (see --system-namespace)`);
  const pod = pods.find(isServing);
  if (!pod) throw new Error(`no observer pod in namespace "${namespace}" is ready`);
  const ports = pod.spec.containers.flatMap((container) => container.ports ?? []);
  const port = ports.find(({ name }) => name === 'grpc')?.containerPort ?? DEFAULT_PORT;
  const options = await secureOptions(flags, cluster);

  // gRPC would only report a closed connection, where the API server has said why.
  let refusal: unknown;
  const tunnel = createServer({ noDelay: true }, (socket) => {
    kube.forwardPort(pod.metadata, port, socket).catch((error: unknown) => (refusal = error));
  });
  await once(tunnel.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${String((tunnel.address() as AddressInfo).port)}`;
  return openLink({ ...options, address }, () => tunnel.close()).catch((error: unknown) => {
    throw new Error(`pod ${pod.metadata.name}: ${errorMessage(refusal ?? error)}`);
  });
}

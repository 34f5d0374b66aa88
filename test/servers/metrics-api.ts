import { eventually, type ClusterAccess } from '../stack/index.ts';
import { makeCertificates } from './certificates.ts';
import { startWebServer, type WebReply } from './web-server.ts';

/** Usage by container, such as `{ main: { cpu: '250m', memory: '64Mi' } }`. */
export type ContainerUsage = Record<string, { cpu?: string; memory?: string }>;

export interface MetricsApi {
  /** Sets what is reported for a pod of the cluster. Undefined leaves it unmeasured. */
  report(namespace: string, pod: string, usage: ContainerUsage | undefined): void;
  stop(): void;
}

const GROUP = 'metrics.k8s.io';
const API_VERSION = `${GROUP}/v1beta1`;
const RESOURCES = [{ name: 'pods', singularName: '', namespaced: true, kind: 'PodMetrics', verbs: ['list'] }];

async function register(cluster: ClusterAccess, port: number): Promise<void> {
  const service = { name: 'metrics-server', namespace: 'kube-system' };
  await cluster.apply({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: service,
    spec: { type: 'ExternalName', externalName: 'localhost' },
  });
  await cluster.request('POST', '/apis/apiregistration.k8s.io/v1/apiservices', {
    body: {
      metadata: { name: `v1beta1.${GROUP}` },
      spec: {
        group: GROUP,
        version: 'v1beta1',
        service: { ...service, port },
        insecureSkipTLSVerify: true,
        groupPriorityMinimum: 100,
        versionPriority: 100,
      },
    },
  });
  await eventually(() => cluster.request('GET', `/apis/${API_VERSION}/namespaces/default/pods`));
}

/** Serves the resource metrics API in metrics-server's place, behind the API server's aggregation layer. */
export async function startMetricsApi(cluster: ClusterAccess): Promise<MetricsApi> {
  const reported = new Map<string, ContainerUsage | undefined>();

  async function list(namespace: string, selector: string): Promise<WebReply> {
    const pods = await cluster.namespace(namespace).list('Pod', selector);
    const timestamp = new Date().toISOString().replace(/\.\d+/, '');
    const items = pods.flatMap(({ metadata: { name, labels } }) => {
      const usages = reported.get(`${namespace}/${name}`);
      const containers = Object.entries(usages ?? {}).map(([container, usage]) => ({ name: container, usage }));
      return usages ? { metadata: { name, namespace, labels }, timestamp, window: '1.000001s', containers } : [];
    });
    return { json: { apiVersion: API_VERSION, kind: 'PodMetricsList', metadata: {}, items } };
  }

  const server = await startWebServer(
    ({ url }) => {
      if (url.pathname === `/apis/${API_VERSION}`) {
        return { json: { apiVersion: 'v1', kind: 'APIResourceList', groupVersion: API_VERSION, resources: RESOURCES } };
      }
      const namespace = /\/namespaces\/([^/]+)\/pods$/.exec(url.pathname)?.[1];
      return namespace ? list(namespace, url.searchParams.get('labelSelector') ?? '') : { status: 404 };
    },
    await makeCertificates(),
  );
  await register(cluster, server.port);
  return { report: (namespace, pod, usage) => void reported.set(`${namespace}/${pod}`, usage), stop: server.stop };
}

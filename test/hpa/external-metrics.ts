import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { eventually, runProcess, tempDir, toolPath, type ClusterAccess } from '../stack/index.ts';

const GROUP = 'external.metrics.k8s.io';
const VERSION = 'v1beta1';
const API_VERSION = `${GROUP}/${VERSION}`;
const METRIC_PATH = /^\/apis\/[^/]+\/[^/]+\/namespaces\/([^/]+)\/([^/]+)$/;
const SERVICE = { namespace: 'default', name: 'external-metrics' };

/** Called once for each read by the HPA controller. Throwing makes that read fail. */
export type ReadMetric = (metric: string, namespace: string) => number | Promise<number>;

export interface ExternalMetrics {
  stop(): Promise<void>;
}

async function selfSigned(): Promise<{ key: Buffer; cert: Buffer }> {
  const dir = tempDir('external-metrics');
  const [key, cert] = [join(dir, 'tls.key'), join(dir, 'tls.crt')];
  const args = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=metrics', '-keyout', key, '-out', cert];
  const { code, stderr } = await runProcess(await toolPath('openssl'), args);
  if (code !== 0) throw new Error(`openssl: ${stderr}`);
  return { key: readFileSync(key), cert: readFileSync(cert) };
}

async function answer(path: string, read: ReadMetric): Promise<[status: number, body: object]> {
  if (path === `/apis/${API_VERSION}`) {
    const resources = [{ name: 'metrics', namespaced: true, kind: 'ExternalMetricValueList', verbs: ['get'] }];
    return [200, { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: API_VERSION, resources }];
  }
  const [, namespace, metricName] = METRIC_PATH.exec(path) ?? [];
  if (!namespace || !metricName) return [404, {}];
  try {
    const value = `${Math.round((await read(metricName, namespace)) * 1000)}m`;
    const items = [{ metricName, timestamp: new Date().toISOString(), value }];
    return [200, { kind: 'ExternalMetricValueList', apiVersion: API_VERSION, items }];
  } catch (error) {
    return [500, { kind: 'Status', apiVersion: 'v1', status: 'Failure', code: 500, message: String(error) }];
  }
}

async function register(cluster: ClusterAccess, port: number): Promise<void> {
  // Endpoints may not be on loopback, but an external name may.
  const spec = { type: 'ExternalName', externalName: '127.0.0.1' };
  await cluster.namespace(SERVICE.namespace).apply({ apiVersion: 'v1', kind: 'Service', metadata: SERVICE, spec });
  await cluster.apply({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: `${VERSION}.${GROUP}` },
    spec: {
      group: GROUP,
      version: VERSION,
      service: { ...SERVICE, port },
      insecureSkipTLSVerify: true,
      groupPriorityMinimum: 100,
      versionPriority: 100,
    },
  });
  await eventually(() => cluster.request('GET', `/apis/${API_VERSION}`));
}

/** Serves the external metrics API on loopback and registers it, as KEDA's adapter does. One for each cluster. */
export async function startExternalMetrics(cluster: ClusterAccess, read: ReadMetric): Promise<ExternalMetrics> {
  const server = createServer(await selfSigned(), (request, response) => {
    void answer(request.url?.split('?')[0] ?? '', read).then(([status, body]) => {
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await register(cluster, (server.address() as AddressInfo).port);
  return {
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

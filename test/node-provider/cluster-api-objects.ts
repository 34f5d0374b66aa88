import type { ClusterAccess, KubeObject } from '../stack/index.ts';
import { INFRASTRUCTURE_GROUP, type ClusterApiRelease } from './cluster-api-definitions.ts';

export const DEPLOYMENT_LABEL = 'cluster.x-k8s.io/deployment-name';

export interface PoolOptions {
  metadata?: object;
  spec?: object;
  /** The kind of the infrastructure object, which has the pool's name. */
  infrastructure?: string;
  machineLabels?: Record<string, string>;
  machineSpec?: object;
}

/** Cluster API's objects in the namespace `default`. On real definitions, a field that they lack is an error. */
export interface ClusterApiObjects {
  /** With a Cluster of the same name. */
  addPool(kind: 'MachineDeployment' | 'MachinePool', name: string, options?: PoolOptions): Promise<KubeObject>;
  addMachine(pool: KubeObject, name: string, providerID?: string): Promise<unknown>;
  /** The machine template of the pool of that name. */
  setTemplate(name: string, status: object): Promise<unknown>;
  patch(kind: string, name: string, patch: object): Promise<unknown>;
  setStatus(kind: string, name: string, status: object): Promise<unknown>;
  get(kind: string, name: string): Promise<KubeObject>;
}

export function clusterApiObjects(cluster: ClusterAccess, { version, folder }: ClusterApiRelease): ClusterApiObjects {
  const apiVersion = `cluster.x-k8s.io/${version}`;
  const infrastructureVersion = `${INFRASTRUCTURE_GROUP}/v1`;
  const group = version === 'v1beta2' ? { apiGroup: INFRASTRUCTURE_GROUP } : { apiVersion: infrastructureVersion };
  const machineSpecOf = (clusterName: string, kind: string, name: string): object => ({
    clusterName,
    bootstrap: { dataSecretName: 'bootstrap' },
    infrastructureRef: { ...group, kind, name },
  });
  const patch: ClusterApiObjects['patch'] = (kind, name, body) =>
    cluster.patch(`${apiVersion}/${kind}`, `${name}?fieldValidation=Strict`, body);

  return {
    async addPool(kind, name, { metadata, spec, infrastructure = 'TestMachineTemplate', ...machine } = {}) {
      await cluster.apply({ apiVersion, kind: 'Cluster', metadata: { name }, spec: { paused: false } });
      const selector = kind === 'MachineDeployment' ? { matchLabels: { [DEPLOYMENT_LABEL]: name } } : undefined;
      const template = {
        metadata: machine.machineLabels && { labels: machine.machineLabels },
        spec: { ...machineSpecOf(name, infrastructure, name), ...machine.machineSpec },
      };
      return cluster.apply({
        apiVersion,
        kind,
        metadata: { name, ...metadata },
        spec: { clusterName: name, replicas: 0, selector, template, ...spec },
      });
    },
    addMachine({ kind, metadata: pool }, name, providerID) {
      const labels = { [kind === 'MachinePool' ? 'cluster.x-k8s.io/pool-name' : DEPLOYMENT_LABEL]: pool.name };
      const ownerReferences = [{ apiVersion, kind, name: pool.name, uid: pool.uid, controller: true }];
      const spec = { ...machineSpecOf(pool.name, 'TestMachine', name), providerID };
      return cluster.apply({ apiVersion, kind: 'Machine', metadata: { name, labels, ownerReferences }, spec });
    },
    setTemplate: (name, status) =>
      cluster.apply({ apiVersion: infrastructureVersion, kind: 'TestMachineTemplate', metadata: { name }, status }),
    patch,
    setStatus: (kind, name, status) => patch(kind, folder ? `${name}/status` : name, { status }),
    get: (kind, name) => cluster.get(`${apiVersion}/${kind}`, name),
  };
}

import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { eventually, type ClusterAccess } from '../stack/index.ts';

/** The definitions to test on: the real ones in a folder, or else minimal ones that take any field. */
export interface ClusterApiRelease {
  version: 'v1beta1' | 'v1beta2';
  folder?: string;
}

export const INFRASTRUCTURE_GROUP = 'infrastructure.cluster.x-k8s.io';
const KINDS = ['Cluster', 'MachineDeployment', 'MachinePool', 'Machine'];

function filesOf(folder: string): string[] {
  const names = readdirSync(folder).filter((name) => name.endsWith('.yaml'));
  return names.map((name) => readFileSync(join(folder, name), 'utf8'));
}

/** One for each folder in TIDELINE_TEST_CLUSTER_API_CRDS, or else the minimal ones of each version. */
export function clusterApiReleases(folders = process.env.TIDELINE_TEST_CLUSTER_API_CRDS): ClusterApiRelease[] {
  if (!folders) return [{ version: 'v1beta2' }, { version: 'v1beta1' }];
  return folders.split(delimiter).map((folder) => ({
    folder,
    version: filesOf(folder).some((text) => /^ {4}name: v1beta2$/m.test(text)) ? 'v1beta2' : 'v1beta1',
  }));
}

function definition(group: string, kind: string, version: string): object {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' };
  const subresources = ['MachineDeployment', 'MachinePool'].includes(kind) ? { scale } : {};
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema, subresources }],
    },
  };
}

/** Installs Cluster API's kinds, and the machine template of a made-up infrastructure provider. */
export async function defineClusterApi(cluster: ClusterAccess, version: string, folder?: string): Promise<void> {
  const core = folder ? filesOf(folder) : KINDS.map((kind) => definition('cluster.x-k8s.io', kind, version));
  for (const each of [...core, definition(INFRASTRUCTURE_GROUP, 'TestMachineTemplate', 'v1')])
    await cluster.apply(each);
  const served = KINDS.map((kind) => `cluster.x-k8s.io/${version}/${kind}`);
  for (const kind of [...served, `${INFRASTRUCTURE_GROUP}/v1/TestMachineTemplate`])
    await eventually(() => cluster.list(kind));
}

import { readFileSync } from 'node:fs';
import { loadAll } from 'js-yaml';
import { repoPath, type ClusterAccess } from '../stack/index.ts';

type Service = 'observer' | 'actuator';

const rule = (group: string, resources: string, verbs: string): object => ({
  apiGroups: [group],
  resources: resources.split(' '),
  verbs: verbs.split(' '),
});

/** The rights that a service is shipped with. */
function shippedRules(service: Service): object[] {
  return [service, 'nodes']
    .flatMap((file) => loadAll(readFileSync(repoPath(`deploy/base/rbac/${file}.yaml`), 'utf8')))
    .map((manifest) => manifest as { metadata: { name: string }; rules?: object[] })
    .flatMap(({ metadata, rules = [] }) => (metadata.name.startsWith(`tideline-${service}`) ? rules : []));
}

const apiVersion = 'rbac.authorization.k8s.io/v1';
const AGGREGATE = { 'tideline.dev/aggregate-to-node-demand': 'true' };

/** A service account with those rights, and with the aggregated role for custom resources. */
export async function accountFor(cluster: ClusterAccess, role: Service): Promise<{ kubeconfig: string }> {
  const binding = (name: string): object => ({
    apiVersion,
    kind: 'ClusterRoleBinding',
    metadata: { name: `${role}-${name}` },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', namespace: 'default', name: role }],
  });
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: AGGREGATE }] };
  await cluster.apply([
    { apiVersion, kind: 'ClusterRole', metadata: { name: role }, rules: shippedRules(role) },
    { apiVersion, kind: 'ClusterRole', metadata: { name: 'tideline-node-demand' }, aggregationRule },
    binding(role),
    binding('tideline-node-demand'),
  ]);
  return cluster.namespace('default').serviceAccount(role);
}

/** Applies the manifest for a management cluster to `default`, and gives the text of each account's kubeconfig. */
export async function managementAccounts(cluster: ClusterAccess): Promise<Record<Service, string>> {
  await cluster.apply(readFileSync(repoPath('deploy/management-cluster.yaml'), 'utf8'));
  const textOf = async (name: string): Promise<string> =>
    readFileSync((await cluster.namespace('default').serviceAccount(name)).kubeconfig, 'utf8');
  return { observer: await textOf('tideline-observer'), actuator: await textOf('tideline-actuator') };
}

/** The role with which an operator lets NodeScalers read a kind. */
export function readerOf(group: string, plural: string): object {
  return {
    apiVersion,
    kind: 'ClusterRole',
    metadata: { name: plural, labels: AGGREGATE },
    rules: [rule(group, plural, 'get list watch')],
  };
}

import { readFileSync } from 'node:fs';
import { repoPath, type ClusterAccess } from '../stack/index.ts';

const rule = (group: string, resources: string, verbs: string): object => ({
  apiGroups: [group],
  resources: resources.split(' '),
  verbs: verbs.split(' '),
});

const workloads = (verbs: string): object[] => [
  rule('apps', 'deployments statefulsets daemonsets', verbs),
  rule('batch', 'jobs cronjobs', verbs),
];

/** What each service needs for NodeScalers, and no more. */
const NODE_RULES = {
  observer: [
    rule('', 'nodes pods', 'list watch'),
    ...workloads('list watch'),
    rule('cluster.x-k8s.io', 'clusters machinedeployments machinepools', 'get'),
    rule('infrastructure.cluster.x-k8s.io', '*', 'get'),
    rule('cluster.x-k8s.io', 'machines', 'list'),
  ],
  actuator: [
    rule('', 'nodes', 'list patch'),
    rule('', 'pods', 'list'),
    rule('', 'pods/eviction', 'create'),
    ...workloads('get'),
    rule('cluster.x-k8s.io', 'clusters machinedeployments machinepools', 'get'),
    rule('cluster.x-k8s.io', 'machinedeployments/scale machinepools/scale', 'patch'),
    rule('cluster.x-k8s.io', 'machines', 'list patch'),
  ],
};

/** What the engines and the Autoscaler need besides. */
const OTHER_RULES = {
  observer: [
    rule('tideline.dev', '*', 'get list watch'),
    rule('autoscaling', 'horizontalpodautoscalers', 'list watch'),
    rule('apps', 'deployments/scale', 'get'),
    rule('coordination.k8s.io', 'leases', '*'),
  ],
  actuator: [
    rule('tideline.dev', '*', 'get list watch patch'),
    rule('apps', 'deployments/scale', 'get patch update'),
    rule('coordination.k8s.io', 'leases', 'get list watch'),
    rule('', 'events', 'create patch'),
    rule('events.k8s.io', 'events', 'create patch'),
  ],
};

const apiVersion = 'rbac.authorization.k8s.io/v1';
const AGGREGATE = { 'tideline.dev/aggregate-to-node-demand': 'true' };

/** A service account with those rights, and with the aggregated role for custom resources. */
export async function accountFor(
  cluster: ClusterAccess,
  role: keyof typeof NODE_RULES,
): Promise<{ kubeconfig: string }> {
  const binding = (name: string): object => ({
    apiVersion,
    kind: 'ClusterRoleBinding',
    metadata: { name: `${role}-${name}` },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', namespace: 'default', name: role }],
  });
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: AGGREGATE }] };
  await cluster.apply([
    { apiVersion, kind: 'ClusterRole', metadata: { name: role }, rules: [...NODE_RULES[role], ...OTHER_RULES[role]] },
    { apiVersion, kind: 'ClusterRole', metadata: { name: 'tideline-node-demand' }, aggregationRule },
    binding(role),
    binding('tideline-node-demand'),
  ]);
  return cluster.namespace('default').serviceAccount(role);
}

/** Applies the manifest for a management cluster to `default`, and gives the text of each account's kubeconfig. */
export async function managementAccounts(cluster: ClusterAccess): Promise<Record<keyof typeof NODE_RULES, string>> {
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

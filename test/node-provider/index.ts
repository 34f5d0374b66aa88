export { startClusterApi, type ClusterApi } from './cluster-api.ts';
export { clusterApiReleases, defineClusterApi } from './cluster-api-definitions.ts';
export { clusterApiObjects, type ClusterApiObjects, type PoolOptions } from './cluster-api-objects.ts';
export {
  startSimulatedProvider,
  type GroupOptions,
  type SimulatedGroup,
  type SimulatedProvider,
} from './simulated-provider.ts';
export { accountFor, managementAccounts, readerOf } from './rbac.ts';
export { startNodeStack, type NodeStack, type PoolSpec, type SimulatedPool } from './node-stack.ts';

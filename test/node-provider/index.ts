export { defineClusterApi, startClusterApi, type ClusterApi } from './cluster-api.ts';
export {
  startSimulatedProvider,
  type GroupOptions,
  type SimulatedGroup,
  type SimulatedProvider,
} from './simulated-provider.ts';
export { accountFor, readerOf } from './rbac.ts';

export { nodeScalerKind } from './kind.ts';
export type { NodeScaler, NodeScalerSpec, NodeScalerStatus } from './kind.ts';
export { boundsOf, toNodePolicy } from './policy.ts';
export { clusterApiPoolOf, poolKeyOf, type ClusterApiSettings, type ExternalGrpcSettings } from './provider.ts';

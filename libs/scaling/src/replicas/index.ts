export { prepare } from '../formula/index.ts';
export { cachedUntilMs } from '../signals/index.ts';
export { boundsAt, objectionTo } from './bounds.ts';
export { checkReplicaPolicy } from './check.ts';
export { decideReplicas } from './decide.ts';
export { WRITE_ALTERED } from './other-writers.ts';
export { UNSCHEDULABLE } from './start.ts';
export { replicaKind, type ReplicaInput, type ReplicaTypes } from './kind.ts';
export type { RouteInput } from './routes.ts';

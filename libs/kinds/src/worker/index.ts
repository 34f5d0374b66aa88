export { CHILD_RESOURCES, CLEANUP_JOBS, SERVICE, STATEFUL_SET, VPA, type ChildResource } from './children.ts';
export { attemptOf, cleanupJobName, cleanupPolicyOf, podsOf, renderCleanupJob } from './cleanup-job.ts';
export { defaultSignals } from './default-signals.ts';
export { workerKind, type Worker, type WorkerSpec, type WorkerStatus } from './kind.ts';
export type { LiveChild, Manifest } from './manifests.ts';
export { belongsTo, CLEANUP_FINALIZER, CLEANUP_LABEL, selectorOf, WORKER_LABEL } from './names.ts';
export { childDifference, isCurrent, nameProblem, renderChild, type Rendered } from './render.ts';

export { CHILD_RESOURCES, CLEANUP_JOBS, SERVICE, STATEFUL_SET, VPA, type ChildResource } from './children.ts';
export { attemptOf, cleanupJobName, cleanupPolicyOf, podsOf, renderCleanupJob } from './cleanup-job.ts';
export { childDifference, isCurrent, nameProblem, renderChild } from './render.ts';

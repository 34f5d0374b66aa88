export { prepare } from '../formula/index.ts';
export { jobBoundsAt } from './bounds.ts';
export { checkJobPolicy, MAX_PROGRESS } from './check.ts';
export { decideJobs } from './decide.ts';
export { claimDetail, MAX_JOBS_PER_STEP } from './counting.ts';
export { JOB_REFUSED, jobKind, type JobTypes } from './kind.ts';

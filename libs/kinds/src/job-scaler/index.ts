export { jobScalerKind, type JobScaler, type JobScalerSpec, type JobScalerStatus, type JobSignal } from './kind.ts';
export { toJobPolicy } from './policy.ts';
export { JOB_SCALER_LABEL, jobFactsOf, MAX_JOBS_PER_STEP, removableJobs, renderJob } from './jobs.ts';
export type { JobFacts, StoredJob } from './jobs.ts';

export { activeSignalFlag, isAboveThreshold, signalCheckpointsOf, signalStateOf } from './assessment.ts';
export { divide, summarize, targetOf, troubleReasons, type Assessment } from './assessment.ts';
export { cachedUntilMs } from './cache.ts';
export { checkSignals, MAX_SIGNALS } from './check.ts';
export { sampleSignals } from './sample-all.ts';
export { activates, isUnknown, named, nextReadAtMs, roleOf } from './sample.ts';
export type { Evidence, Sample, SignalInput, Workload } from './sample.ts';
export { sampleSource } from './source-sample.ts';

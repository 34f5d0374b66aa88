export { backoffMs, type BackoffOptions } from './backoff.ts';
export { createBriefCache, type BriefCache } from './brief-cache.ts';
export { sleep, systemClock, type Cancel, type Clock } from './clock.ts';
export { createManualClock, type ManualClock } from './manual-clock.ts';

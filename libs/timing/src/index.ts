export { backoffMs, type BackoffOptions } from './backoff.ts';
export { createBriefCache, type BriefCache } from './brief-cache.ts';
export { sleep, systemClock, type Cancel, type Clock } from './clock.ts';
export { createManualClock, type ManualClock } from './manual-clock.ts';
export { measureClockSteps } from './clock-steps.ts';
export { createFairLimiter, type FairLimiter, type FairLimits } from './fair-limiter.ts';
export { createFairQueue, type FairQueue } from './fair-queue.ts';
export { mapLimited } from './map-limited.ts';

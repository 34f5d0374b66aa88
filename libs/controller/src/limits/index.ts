// How many calls may be in flight, for each namespace and in all. docs/limits.md states them.
import type { FairLimits } from '@tideline/timing';

/** An evaluation has at most one call in flight, to the decider or to the actuator. */
export const EVALUATIONS: FairLimits = { perTenant: 256, total: 2048 };
/** Of those, the first ones of policies that were taken on as they stood. Whatever must grow waits for no more. */
export const ADOPTIONS: FairLimits = { perTenant: 64, total: 256 };
export const REPORTS: FairLimits = { perTenant: 32, total: 128 };
/** For each registered service, in the observer and in the actuator. */
export const EXTERNAL_TARGET_CALLS: FairLimits = { perTenant: 32, total: 256 };

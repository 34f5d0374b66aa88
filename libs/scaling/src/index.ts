export { clampToPast, dateInstants, shiftInstants, type DatedInstants } from './instants.ts';
export type { SignalInput } from './signals/index.ts';
export type { Action, Change, KindTypes, LastClaim, Plan, ScalingKind, Snapshot, Verdict } from './kind.ts';
export { ACTUATOR_UNAVAILABLE, clip, DEFERRED, isInstant, STALE, timeText } from './status.ts';
export type { ConditionState, KindStatus, Problem, ScalingEvent } from './status.ts';

export { changeOf, MAX_CHANGES, sleepEndOf, type WorkloadChange } from './decide.ts';
export { sleepKind, type SleepTypes } from './kind.ts';

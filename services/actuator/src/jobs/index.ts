export { createJobKind, type JobKindOptions } from './kind.ts';

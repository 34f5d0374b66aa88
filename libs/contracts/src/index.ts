export type { Plain } from './plain.ts';
export { InvalidField } from './invalid-field.ts';
export { settlingReason } from './settling-reason.ts';

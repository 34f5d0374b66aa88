export { readSettings } from './settings.ts';
export { startSidecar } from './sidecar.ts';
export { readToken } from './token.ts';

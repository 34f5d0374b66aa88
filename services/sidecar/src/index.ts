export { readSettings, type Settings } from './settings.ts';
export { startSidecar, type Sidecar, type SidecarOptions } from './sidecar.ts';
export { readToken } from './token.ts';

// Each broker has an entry point of its own, so that its client loads only when it is used.
export { endpointsOf, formatEndpoint, parseServerList, parseServerUrl } from './address.ts';
export type { Endpoint, Schemes, ServerUrl } from './address.ts';
export { createLink, UNGUARDED, type HostGuard, type Link } from './link.ts';
export { createRotation } from './rotation.ts';
export { SettingsError } from './settings-error.ts';
export { tlsOptions } from './tls-options.ts';

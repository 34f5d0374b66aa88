export { openProvider, type ProviderOptions } from './open-provider.ts';
export { ProviderError, type NodeProvider, type PoolReading, type Removal } from './provider.ts';

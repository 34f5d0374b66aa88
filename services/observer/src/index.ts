export type { ObserverOptions } from './options.ts';
export { startObserver } from './start.ts';

export type { ConsoleOptions } from './options.ts';
export { startConsole } from './start-console.ts';

export { startDecider, type DeciderOptions } from './start.ts';

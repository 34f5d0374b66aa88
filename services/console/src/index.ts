export { startConsole } from './start-console.ts';

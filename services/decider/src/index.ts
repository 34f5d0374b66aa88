export { startDecider } from './start.ts';

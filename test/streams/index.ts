export { createStream, type Stream, type Wait } from './stream.ts';

export { openDatabase } from './database/open.ts';
export { startRecorder } from './start.ts';

export { hasStopped } from './deletion.ts';
export { workerKind, type ObservedChild, type WorkerInput, type WorkerTypes } from './kind.ts';

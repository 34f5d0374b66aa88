export { hasStopped } from './deletion.ts';
export { planWorker } from './plan-worker.ts';

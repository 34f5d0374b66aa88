export { startWorkerStack } from './stack.ts';
export { conditionsOf, eventsOf, gone, podTemplate, statefulSet, untilStatus, worker } from './worker.ts';

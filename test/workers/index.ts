export { conditionsOf, eventsOf, podTemplate, untilStatus, worker } from './worker.ts';
export { sidecarPods } from './sidecar-pods.ts';

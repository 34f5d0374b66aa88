export { conditionsOf, eventsOf, podTemplate, untilStatus, worker } from './worker.ts';

export { conditionOf, generatedHpa, holdLease, KEDA_FINALIZER, releaseLease, untilCondition } from './stand-in.ts';
export { authentication, createQueue, scaledJob, scaledObject, type Queue } from './manifests.ts';
export { startOperator, type Operator, type OperatorOptions, type Scaled } from './operator.ts';
export { install } from './install.ts';
export { eventsOf, replicasOf, startManaged, untilJobs, untilReplicas, type Managed } from './managed.ts';

export { autoscaler, createWorkload, type Workload } from './workload.ts';

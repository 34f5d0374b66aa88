export { projectQuota, projectRefusal, type RawQuota, type RawRefusal } from './admission.ts';
export { projectBudget, projectTaskPolicy, type RawBudget } from './disruption.ts';
export { createExclusion, MAX_OWNER_DEPTH } from './exclusion.ts';
export {
  DRAINED_BY_LABEL,
  DRAINING_ANNOTATION,
  DRAINING_TAINT,
  REMOVED_ANNOTATION,
  REPLACED_ANNOTATION,
  splitReplicaSet,
  STEERED_TAINT,
  TEMPLATE_HASH_LABEL,
  unitKey,
} from './marks.ts';
export { membersOf, type Instance, type Member } from './members.ts';
export { projectNode, type NodeRecord, type RawNode } from './node-record.ts';
export { projectCustomResource, projectWorkload } from './owner-record.ts';
export type { OwnerRecord, RawCustomResource, RawWorkload } from './owner-record.ts';
export { projectPod, type PodRecord, type RawPod } from './pod-record.ts';
export type { ClusterRecords } from './records.ts';
export { CLAIMS, CSI_NODES, DISRUPTION_BUDGETS, QUOTAS, VOLUMES, WORKLOADS } from './resources.ts';
export { summarise, type KnownPool, type Summary } from './summary.ts';
export type { Unit } from './unit.ts';
export { projectClaim, projectCsiNode, projectVolume, type Storage } from './volumes.ts';

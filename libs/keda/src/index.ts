export { gapText, Untranslatable, type Gap } from './gap.ts';
export { hasKedaFinalizer, isHpaOf, isSelected, marksOf, type Marks } from './handover/marks.ts';
export {
  planHandover,
  type Fitness,
  type HandoverMemory,
  type HandoverSettings,
  type HandoverStep,
  type KedaHpa,
} from './handover/next-step.ts';
export { leaseFactsOf, watchOperator, type OperatorState, type OperatorWatch } from './handover/operator.ts';
export {
  finalizedPatch,
  giveBackPatch,
  pauseKedaPatch,
  takeOverPatch,
  type MetadataPatch,
} from './handover/patches.ts';
export { documentSchema, indexDocuments, lookupsIn, type Document } from './inputs/documents.ts';
export type { Lookups, KeyLookups } from './inputs/lookups.ts';
export { assess, groupByCause, isScaledKind, type Assessment, type Cause } from './readiness.ts';
export {
  GENERATION_ANNOTATION,
  MANAGE_LABEL,
  KEDA_API_VERSION,
  KEDA_FINALIZER,
  KEDA_GROUP,
  KEDA_RUNNING,
  STATE_ANNOTATION,
} from './names.ts';
export { targetOf } from './scaled-object-outline.ts';
export { inheritedAtCreation } from './scaled-job.ts';
export { clusterTriggerAuthenticationKind, triggerAuthenticationKind } from './schema/authentication.ts';
export { scaledJobKind } from './schema/scaled-job.ts';
export { scaledObjectKind } from './schema/scaled-object.ts';
export { scaledJobs, scaledObjects, type ServedKind } from './served-kinds.ts';
export { stateAnnotations, stateOf, type State } from './state.ts';
export { isStatusCurrent, kedaConditions, kedaStatusPatch, pausedStatusPatch, UNTRANSLATABLE } from './status.ts';
export type { Translation } from './translation.ts';

import type { Amounts } from '@tideline/api/quantity';
import type { PolicyMetadata } from '@tideline/api/schema';
import { isAddOn, unitKey, type Marks, type Owner } from './marks.ts';
import { constraintsOf, footprintOf, limitsOf, type Constraints, type Footprint, type PodSpec } from './pod-spec.ts';
import type { Labels } from './selector.ts';
import { conditionOf, unitOf, type RawCondition, type Unit } from './unit.ts';

/** A Deployment, StatefulSet, DaemonSet, Job or CronJob. */
export interface RawWorkload {
  metadata: PolicyMetadata;
  spec?: {
    replicas?: number;
    parallelism?: number;
    completions?: number;
    suspend?: boolean;
    strategy?: { type?: string; rollingUpdate?: { maxSurge?: number | string } };
    template?: { metadata?: Marks; spec?: PodSpec };
  };
  status?: {
    replicas?: number;
    updatedReplicas?: number;
    currentRevision?: string;
    updateRevision?: string;
    observedGeneration?: number;
    succeeded?: number;
    uncountedTerminatedPods?: { succeeded?: string[] };
    conditions?: RawCondition[];
  };
}

export interface RawCustomResource {
  metadata: PolicyMetadata;
  status?: { observedGeneration?: number } | null;
}

export interface OwnerRecord extends Unit {
  key: string;
  uid: string;
  apiVersion: string;
  kind: string;
  /** The pods that it wants at once. */
  replicas: number;
  /** For a Job. Without `completions`, the first success ends it. */
  job?: { completions: number | undefined; succeeded: number };
  template?: { labels: Labels; footprint: Footprint; constraints: Constraints; limits: Amounts };
  /** Why its controller cannot make pods. */
  refusal?: string | undefined;
  /** For a Deployment or StatefulSet. `surges` is whether it lets a pod run beside its replacement. */
  rollout?: { wanted: number; rolling: boolean; observed: boolean; surges: boolean; namesNode: boolean };
  /** For a custom resource. */
  unreconciled?: boolean;
}

type Kind = Omit<Owner, 'name'>;

const JOB_ENDS = new Set(['Complete', 'Failed', 'SuccessCriteriaMet', 'FailureTarget']);

function ownerRecordOf({ apiVersion, kind }: Kind, metadata: PolicyMetadata): OwnerRecord {
  const unit = unitOf(metadata);
  return {
    ...unit,
    key: unitKey(unit.namespace, { apiVersion, kind, name: unit.name }),
    uid: metadata.uid,
    apiVersion,
    kind,
    replicas: 0,
  };
}

function jobOf({ spec = {}, status = {} }: RawWorkload): Pick<OwnerRecord, 'replicas' | 'job'> {
  const ended = status.conditions?.some((condition) => JOB_ENDS.has(condition.type) && condition.status === 'True');
  if (ended || spec.suspend) return { replicas: 0 };
  const succeeded = (status.succeeded ?? 0) + (status.uncountedTerminatedPods?.succeeded?.length ?? 0);
  return { replicas: spec.parallelism ?? 1, job: { completions: spec.completions, succeeded } };
}

function wantsOf({ kind }: Kind, workload: RawWorkload): Pick<OwnerRecord, 'replicas' | 'job'> {
  if (workload.metadata.deletionTimestamp) return { replicas: 0 };
  return kind === 'Job' ? jobOf(workload) : { replicas: workload.spec?.replicas ?? 1 };
}

function isRolling({ status = {} }: RawWorkload): boolean {
  const { replicas = 0, updatedReplicas = 0, currentRevision, updateRevision } = status;
  // A StatefulSet counts a terminating pod as not updated, so its revisions must differ too.
  return updatedReplicas < replicas && (updateRevision === undefined || updateRevision !== currentRevision);
}

function surges({ spec }: RawWorkload): boolean {
  const { type, rollingUpdate } = spec?.strategy ?? {};
  return type !== 'Recreate' && Number.parseInt(String(rollingUpdate?.maxSurge ?? 1)) > 0;
}

function controlOf(kind: Kind, workload: RawWorkload): Pick<OwnerRecord, 'refusal' | 'rollout'> {
  if (kind.kind !== 'Deployment' && kind.kind !== 'StatefulSet') return {};
  const { metadata, spec, status } = workload;
  const failure = conditionOf(status, 'ReplicaFailure');
  return {
    refusal: failure?.status === 'True' && failure.reason === 'FailedCreate' ? failure.message : undefined,
    rollout: {
      wanted: wantsOf(kind, workload).replicas,
      rolling: isRolling(workload),
      observed: status?.observedGeneration === metadata.generation,
      surges: kind.kind === 'Deployment' && surges(workload),
      namesNode: Boolean(spec?.template?.spec?.nodeName),
    },
  };
}

export function projectWorkload(kind: Kind, workload: RawWorkload): OwnerRecord {
  const record = { ...ownerRecordOf(kind, workload.metadata), ...controlOf(kind, workload) };
  const { metadata: marks = {}, spec } = workload.spec?.template ?? {};
  const wants = wantsOf(kind, workload);
  // A template that names its node cannot use a new one.
  if (!spec || spec.nodeName || wants.replicas === 0) return record;
  // An add-on's DaemonSet still takes its share of each node.
  if (isAddOn(marks) && kind.kind !== 'DaemonSet') return record;
  const { labels = {} } = marks;
  const footprint = footprintOf(spec, { namespace: record.namespace, labels });
  return {
    ...record,
    ...wants,
    template: { labels, footprint, constraints: constraintsOf(spec), limits: limitsOf(spec) },
  };
}

export function projectCustomResource(kind: Kind, { metadata, status }: RawCustomResource): OwnerRecord {
  const untouched = Object.keys(status ?? {}).length === 0;
  const behind = (status?.observedGeneration ?? Infinity) < (metadata.generation ?? 0);
  return { ...ownerRecordOf(kind, metadata), unreconciled: untouched || behind };
}

import { amountsOf, type Amounts, type Quantities } from '@tideline/api/quantity';
import type { PolicyMetadata } from '@tideline/api/schema';
import { controllerOf, DELETION_COST, isMarkedBusy } from '../pods/index.ts';
import { isSafeToEvict, keptUntilMs, REPLACED_ANNOTATION, type Owner } from './marks.ts';
import { addTo, constraintsOf, footprintOf, raiseTo, unmodelledIn } from './pod-spec.ts';
import type { Constraints, Footprint, PodSpec } from './pod-spec.ts';
import { conditionOf, unitOf, type RawCondition, type Unit } from './unit.ts';

interface RawContainerStatus {
  state?: { waiting?: { reason?: string } };
  allocatedResources?: Quantities;
}

export interface RawPod {
  metadata: PolicyMetadata;
  spec: PodSpec;
  status?: {
    phase?: string;
    nominatedNodeName?: string;
    conditions?: RawCondition[];
    containerStatuses?: RawContainerStatus[];
    initContainerStatuses?: RawContainerStatus[];
  };
}

export interface PodRecord extends Unit {
  state: 'live' | 'terminating' | 'succeeded';
  /** A DaemonSet or mirror pod, which comes and goes with its node. */
  follows: boolean;
  /** See `keptUntilMs`. */
  keptUntilMs: number;
  createdAtMs: number;
  footprint: Footprint;
  constraints: Constraints;
  node: string | undefined;
  /** Set until it has a node. */
  waiting?: { refused: boolean; gated: boolean; nominated: string | undefined };
  /** The name of its ReplicaSet or StatefulSet, which would make it again. */
  set: string | undefined;
  started: boolean;
  ready: boolean;
  /** Why its kubelet cannot start it, such as ImagePullBackOff. */
  stuck: string | undefined;
  mobility: Mobility;
}

/** What a pod itself says about being moved. */
export interface Mobility {
  /** What is not modelled about where it can run. */
  unmodelled: string | undefined;
  safeToEvict: boolean;
  runsToEnd: boolean;
  /** It was taken out of its ReplicaSet. */
  replaced: boolean;
  /** A ReplicaSet's pod that has no deletion cost. */
  unmarked: boolean;
  /** The annotations that would mark it as busy, if its policy named one. */
  flags: string[];
}

const CANNOT_START = new Set([
  'ErrImagePull',
  'ImagePullBackOff',
  'InvalidImageName',
  'ErrImageNeverPull',
  'CreateContainerConfigError',
]);

function waitingOf({ spec, status = {} }: RawPod): NonNullable<PodRecord['waiting']> {
  const scheduled = conditionOf(status, 'PodScheduled');
  return {
    // A pod that is preempting others has its place already.
    refused: scheduled?.reason === 'Unschedulable' && !status.nominatedNodeName,
    gated: Boolean(spec.schedulingGates?.length),
    nominated: status.nominatedNodeName,
  };
}

function stateOf({ metadata, status }: RawPod, owner: Owner | undefined): PodRecord['state'] | undefined {
  if (status?.phase === 'Failed') return undefined;
  if (status?.phase === 'Succeeded') return owner?.kind === 'Job' ? 'succeeded' : undefined;
  return metadata.deletionTimestamp ? 'terminating' : 'live';
}

function progressOf({ status = {} }: RawPod): Pick<PodRecord, 'started' | 'ready' | 'stuck'> {
  const { phase, initContainerStatuses = [], containerStatuses = [] } = status;
  const reasons = [...initContainerStatuses, ...containerStatuses].map(({ state }) => state?.waiting?.reason ?? '');
  const reason = phase === 'Pending' ? reasons.find((each) => CANNOT_START.has(each)) : undefined;
  return {
    started: phase === 'Running',
    ready: conditionOf(status, 'Ready')?.status === 'True',
    // A kubelet alternates between the two.
    stuck: reason === 'ErrImagePull' ? 'ImagePullBackOff' : reason,
  };
}

function mobilityOf({ metadata, spec }: RawPod): Mobility {
  const { annotations = {} } = metadata;
  const safeToEvict = isSafeToEvict(metadata);
  return {
    unmodelled: unmodelledIn(spec, safeToEvict),
    safeToEvict,
    runsToEnd: (spec.restartPolicy ?? 'Always') !== 'Always',
    replaced: REPLACED_ANNOTATION in annotations,
    unmarked: controllerOf(metadata)?.kind === 'ReplicaSet' && !(DELETION_COST in annotations),
    flags: Object.keys(annotations).filter((key) => isMarkedBusy(annotations[key])),
  };
}

// While a pod is resized in place, it holds the larger of what it had and what it asks for.
function footprintNowOf({ spec, status }: RawPod, unit: Unit): Footprint {
  const footprint = footprintOf(spec, unit);
  const held = status?.containerStatuses?.reduce<Amounts>(
    (sum, each) => addTo(sum, amountsOf(each.allocatedResources)),
    {},
  );
  raiseTo(footprint.requests, held ?? {});
  return footprint;
}

/** Undefined for a pod that has ended and says nothing about its Job's progress. */
export function projectPod(pod: RawPod): PodRecord | undefined {
  const { metadata, spec } = pod;
  const unit = unitOf(metadata);
  const state = stateOf(pod, unit.owner);
  if (!state) return undefined;
  const controller = controllerOf(metadata);
  return {
    ...unit,
    ...progressOf(pod),
    set: controller?.kind === 'ReplicaSet' || controller?.kind === 'StatefulSet' ? controller.name : undefined,
    mobility: mobilityOf(pod),
    constraints: constraintsOf(spec),
    state,
    follows: unit.owner?.kind === 'DaemonSet' || 'kubernetes.io/config.mirror' in (metadata.annotations ?? {}),
    keptUntilMs: keptUntilMs(metadata),
    createdAtMs: Date.parse(metadata.creationTimestamp),
    footprint: footprintNowOf(pod, unit),
    node: spec.nodeName,
    ...(spec.nodeName ? {} : { waiting: waitingOf(pod) }),
  };
}

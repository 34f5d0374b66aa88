import { hasStatus, KubeError, PODS, type CallOptions, type Kube, type KubeObject } from '@tideline/kube';
import { BUSY_COST, DELETION_COST as COST, STEERED_COST } from '@tideline/workloads/pods';
import { controllerOf, isMarkedBusy, ownPods, safeReplicas, type LivePod } from '@tideline/workloads/pods';
import { sleep } from '@tideline/timing';
import type { ActuatorContext } from '../kind.ts';
import { Refusal } from '../refusal.ts';
import { readScale, type ScaleTarget } from './write-scale.ts';

export const BUSY_PODS_UNPROTECTED = 'BusyPodsUnprotected';

// The controller watches pods and counts apart, so it may see a new count before an earlier mark.
// Nothing shows when it has seen one.
const MARKS_SEEN_MS = 250;

/** How a scale-down is to treat the pods that hold work. */
export interface Care {
  /** The pods that the decision found busy. */
  named: readonly string[];
  /** Marks others, which may have become busy since. */
  annotation: string | undefined;
  onlyIdle: boolean;
  to: number;
}

type Pod = LivePod & KubeObject;

interface RawPod extends KubeObject {
  status?: { phase?: string };
}

function podOf({ metadata }: RawPod, named: ReadonlySet<string>, { annotation }: Care): Pod {
  const busy = named.has(metadata.name) || (!!annotation && isMarkedBusy(metadata.annotations?.[annotation]));
  // Readiness is for the decision to weigh.
  return { metadata, name: metadata.name, owner: controllerOf(metadata), ready: true, busy };
}

function isLive({ metadata, status }: RawPod): boolean {
  return metadata.deletionTimestamp === undefined && !['Succeeded', 'Failed'].includes(status?.phase ?? '');
}

function costChange({ metadata, busy, owner }: Pod): string | null | undefined {
  const cost = metadata.annotations?.[COST];
  // A StatefulSet goes by ordinals alone.
  if (busy) return (cost ?? STEERED_COST) === STEERED_COST && owner?.kind !== 'StatefulSet' ? BUSY_COST : undefined;
  return cost === BUSY_COST ? null : undefined;
}

function costAfter(pod: Pod): number {
  const change = costChange(pod);
  return Number(change === undefined ? pod.metadata.annotations?.[COST] : change) || 0;
}

function checkOnlyIdleGo(pods: Pod[], { named, to }: Care): void {
  const busy = pods.filter((pod) => pod.busy);
  if (busy.some(({ name }) => !named.includes(name)) && to < safeReplicas(pods))
    throw new Refusal('Stale', 'another pod has become busy meanwhile');
  if (busy[0]?.owner?.kind !== 'ReplicaSet') return;
  const cheapest = busy.reduce((a, b) => (costAfter(b) < costAfter(a) ? b : a));
  const kept = pods.filter((pod) => costAfter(pod) >= costAfter(cheapest));
  if (kept.length <= to || kept.every((pod) => pod.busy)) return;
  throw new Refusal(
    BUSY_PODS_UNPROTECTED,
    `the busy pod ${cheapest.name} has a ${COST} that is no higher than an idle one's`,
  );
}

/** A refusal, unlike silence or overload, would be the same next time. */
export function isRefusal(error: unknown): error is KubeError {
  return error instanceof KubeError && error.status >= 400 && ![429, 503, 504].includes(error.status);
}

/**
 * Says whether any mark has changed. Only the target's own pods are touched, whatever the names say.
 * It tries every pod before it throws, and throws a refusal only if no other failure came.
 */
async function markPods(kube: Kube, target: ScaleTarget, care: Care, call: CallOptions): Promise<boolean> {
  const labelSelector = (await readScale(kube, target, call)).status?.selector;
  if (!labelSelector) return false;
  const named = new Set(care.named);
  const listed = await kube.list<RawPod>(PODS, { namespace: target.name.namespace, labelSelector }, call);
  const live = listed.filter(isLive).map((pod) => podOf(pod, named, care));
  const pods = ownPods({ kind: target.resource.kind, name: target.name.name }, live);
  if (care.onlyIdle) checkOnlyIdleGo(pods, care);
  const changed = pods.filter((pod) => costChange(pod) !== undefined);
  const results = await Promise.allSettled(
    changed.map((pod) =>
      kube
        .patch(PODS, pod.metadata, { metadata: { annotations: { [COST]: costChange(pod) } } }, call)
        .catch((error: unknown) => {
          if (!hasStatus(error, 404)) throw error;
        }),
    ),
  );
  const errors = results.flatMap((result): unknown[] => (result.status === 'rejected' ? [result.reason] : []));
  if (errors.length > 0) throw errors.find((error) => !isRefusal(error)) ?? errors[0];
  return changed.length > 0;
}

/** Makes the ReplicaSet remove idle pods first, if the count is written as soon as this returns. */
export async function protectBusyPods(
  { kube, clock }: Pick<ActuatorContext, 'kube' | 'clock'>,
  target: ScaleTarget,
  care: Care,
  call: CallOptions,
): Promise<void> {
  if (!(await markPods(kube, target, care, call))) return;
  await sleep(clock, MARKS_SEEN_MS);
  // For pods that have become busy meanwhile. No second wait follows, or short tasks could put shrinking off for ever.
  if (care.annotation !== undefined) await markPods(kube, target, care, call);
}

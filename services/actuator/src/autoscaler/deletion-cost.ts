import { hasStatus, KubeError, PODS, type CallOptions, type Kube, type KubeObject } from '@tideline/kube';
import { readScale, type ScaleTarget } from './write-scale.ts';

const COST = 'controller.kubernetes.io/pod-deletion-cost';
// An unusual figure, so that a cost which someone else set is recognised and left alone.
const BUSY_COST = '1000003';

function costChange({ metadata }: KubeObject, busy: ReadonlySet<string>): string | null | undefined {
  const cost = metadata.annotations?.[COST];
  if (busy.has(metadata.name)) return cost === undefined ? BUSY_COST : undefined;
  return cost === BUSY_COST ? null : undefined;
}

/** A refusal, unlike silence or overload, would be the same next time. */
export function isRefusal(error: unknown): error is KubeError {
  return error instanceof KubeError && error.status >= 400 && ![429, 503, 504].includes(error.status);
}

/**
 * Makes the ReplicaSet remove idle pods first. Only the target's own pods are touched, whatever the names say.
 * It tries every pod before it throws, and throws a refusal only if no other failure came.
 */
export async function protectBusyPods(
  kube: Kube,
  target: ScaleTarget,
  busyPods: readonly string[],
  call: CallOptions,
): Promise<void> {
  const labelSelector = (await readScale(kube, target, call)).status?.selector;
  if (!labelSelector) return;
  const busy = new Set(busyPods);
  const pods = await kube.list(PODS, { namespace: target.name.namespace, labelSelector }, call);
  const results = await Promise.allSettled(
    pods.map(async (pod) => {
      const cost = costChange(pod, busy);
      if (cost === undefined) return;
      await kube
        .patch(PODS, pod.metadata, { metadata: { annotations: { [COST]: cost } } }, call)
        .catch((error: unknown) => {
          if (!hasStatus(error, 404)) throw error;
        });
    }),
  );
  const errors = results.flatMap((result): unknown[] => (result.status === 'rejected' ? [result.reason] : []));
  if (errors.length > 0) throw errors.find((error) => !isRefusal(error)) ?? errors[0];
}

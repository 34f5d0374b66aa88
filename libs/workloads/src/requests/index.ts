// What a workload's pods request, for budgets.
import type { Amounts } from '@tideline/api/quantity';
import type { Footprint } from '@tideline/scaling/budget';
import { addTo, raiseTo, requestsOf, type PodSpec } from '../nodes/pod-spec.ts';
import type { Labels } from '../nodes/selector.ts';
import { controllerOf, type Owner } from '../pods/index.ts';

export { requestsOf, type PodSpec };

export interface StoredPod {
  metadata: Parameters<typeof controllerOf>[0] & {
    name: string;
    namespace?: string | undefined;
    labels?: Labels | undefined;
    creationTimestamp?: string | undefined;
    deletionTimestamp?: string | undefined;
  };
  spec?: PodSpec;
  status?: { phase?: string };
}

export interface PodRequests {
  name: string;
  namespace: string;
  labels: Labels;
  owner: Owner | undefined;
  createdAt: string;
  terminating: boolean;
  requests: Amounts;
}

/** Undefined for a pod that has ended, which holds nothing. */
export function podRequestsOf({ metadata, spec = {}, status }: StoredPod): PodRequests | undefined {
  if (status?.phase === 'Succeeded' || status?.phase === 'Failed') return undefined;
  const { name, namespace = '', labels = {}, creationTimestamp: createdAt = '', deletionTimestamp } = metadata;
  const terminating = deletionTimestamp !== undefined;
  return { name, namespace, labels, owner: controllerOf(metadata), createdAt, terminating, requests: requestsOf(spec) };
}

export function newestOf(pods: readonly PodRequests[]): PodRequests | undefined {
  return pods.reduce<PodRequests | undefined>(
    (newest, pod) => (newest && newest.createdAt >= pod.createdAt ? newest : pod),
    undefined,
  );
}

/** `example` is what a recent pod requested, which is more than its template where admission adds to it. */
export function footprintOf(
  pods: readonly PodRequests[],
  { template, example, podsEach }: { template: Amounts | undefined; example: Amounts | undefined; podsEach: number },
): Footprint {
  const pod = (template ?? example) && raiseTo({ ...template }, example ?? {});
  return {
    size: pod && Object.fromEntries(Object.entries(pod).map(([resource, amount]) => [resource, amount * podsEach])),
    present: pods.filter(({ terminating }) => !terminating).length / podsEach,
    requested: pods.reduce<Amounts>((sum, { requests }) => addTo(sum, requests), {}),
  };
}

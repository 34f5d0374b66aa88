import { hasStatus, KubeError, PODS } from '@tideline/kube';
import { Refusal } from '../refusal.ts';
import type { Caller } from './order.ts';

// Shorter than the Retry-After of a refused eviction, so that the refusal comes back at once.
const EVICTION_TIMEOUT_MS = 5000;

/** With a `resourceVersion`, a pod that has changed since it was read is not evicted. */
export async function evict(
  { kube, call }: Caller,
  { namespace, name, uid, node = '' }: { namespace: string; name: string; uid: string; node?: string | undefined },
  resourceVersion?: string,
): Promise<Refusal | undefined> {
  const eviction = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { namespace, name },
    deleteOptions: { preconditions: { uid, resourceVersion } },
  };
  try {
    await kube.create(PODS, namespace, eviction, { ...call, subresource: 'eviction', timeoutMs: EVICTION_TIMEOUT_MS });
  } catch (error) {
    if (hasStatus(error, 404) || hasStatus(error, 409))
      return resourceVersion ? new Refusal('Stale', `${namespace}/${name} has changed since`) : undefined;
    if (!(error instanceof KubeError && error.causes.includes('DisruptionBudget'))) throw error;
    return new Refusal('DisruptionBudget', `A disruption budget keeps ${namespace}/${name} on ${node}`);
  }
  return undefined;
}

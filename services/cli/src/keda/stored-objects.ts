import type { PolicyObject } from '@tideline/api/schema';
import { scaledJobKind, scaledObjectKind } from '@tideline/keda';
import { hasStatus, type KubeClient, type Resource } from '@tideline/kube';

export interface Stored {
  resource: Resource;
  stored: PolicyObject;
}

export const OBJECTS_AT_ONCE = 8;

/** Every ScaledObject and ScaledJob. A kind that may not be listed fails the command, which would be wrong without it. */
export async function listScaled(kube: KubeClient, namespace: string | undefined): Promise<Stored[]> {
  const lists = [scaledObjectKind, scaledJobKind].map(async (resource) => {
    const objects = await kube.list<PolicyObject>(resource, { namespace }).catch((error: unknown) => {
      throw hasStatus(error, 404) ? new Error(`the cluster has no kind ${resource.kind}; is KEDA installed?`) : error;
    });
    return objects.map((stored) => ({ resource, stored: { ...stored, kind: resource.kind } }));
  });
  return (await Promise.all(lists)).flat();
}

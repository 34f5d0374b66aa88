import type { Claim, PolicyObject } from '@tideline/api/schema';
import { pack, unpack, viewStore, withoutManagedFields } from '@tideline/kube';
import type { CallOptions, Resource, StoreView } from '@tideline/kube';
import { checkClaimOrder, retryConflicts, Refusal } from './refusal.ts';
import type { ActuatorContext, PolicyRecords } from './kind.ts';

interface StoredStatus {
  claim?: Claim;
  lastDecision?: unknown;
  conditions?: unknown;
}

// Explanations are most of an object's size, and the actuator never reads them.
function slim<Policy extends PolicyObject>(policy: Policy, { apiVersion, kind }: Resource): Policy {
  const metadata = withoutManagedFields(policy.metadata);
  const { lastDecision: _decision, conditions: _conditions, ...status } = (policy.status ?? {}) as StoredStatus;
  return { ...policy, apiVersion, kind, metadata, status };
}

/** The records of a kind that keeps its state in its own status. */
export function createRecords<Policy extends PolicyObject>(
  context: ActuatorContext,
  resource: Resource,
): PolicyRecords<Policy> & { store: StoreView<Policy> } {
  const { kube, clock } = context;
  const namespace = resource.namespaced ? context.namespace : undefined;
  const packed = kube.openStore({ resource, namespace, project: (policy: Policy) => pack(slim(policy, resource)) });
  const store = viewStore(packed, unpack);

  async function read({ metadata }: Policy, call: CallOptions): Promise<Policy | undefined> {
    const stored = await kube.get<Policy>(resource, metadata, call);
    return stored?.metadata.uid === metadata.uid ? stored : undefined;
  }

  return {
    store,
    read,
    async find(ref) {
      const name = { namespace: ref.namespace || undefined, name: ref.name };
      const copy = store.get(name);
      if (store.fresh && copy?.metadata.uid === ref.uid && (copy.metadata.generation ?? 0) >= ref.generation)
        return copy;
      return kube.get<Policy>(resource, name, { priority: 'urgent' });
    },
    async writeStatus({ metadata }, status, call) {
      const { name, namespace, uid } = metadata;
      const body = { apiVersion: resource.apiVersion, kind: resource.kind, metadata: { name, namespace, uid }, status };
      return (await kube.apply(resource, metadata, body, { ...call, subresource: 'status' })).metadata.resourceVersion;
    },
    claim: (policy, { after, detail }, call) =>
      retryConflicts(async () => {
        const stored = await read(policy, call);
        if (!stored) throw new Refusal('Stale', 'the policy is gone');
        checkClaimOrder((stored.status as StoredStatus | undefined)?.claim, after);
        const claim = { sequence: after + 1, time: new Date(clock.now()).toISOString(), detail };
        const patch = {
          metadata: { resourceVersion: stored.metadata.resourceVersion },
          status: { claim: { ...claim, detail: detail ?? null } },
        };
        await kube.patch(resource, policy.metadata, patch, { ...call, subresource: 'status' });
        return claim;
      }),
    setFinalizer: (policy, { name, present }, call) =>
      retryConflicts(async (attempt) => {
        const stored = attempt === 0 ? policy : await read(policy, call);
        if (!stored) return;
        const { finalizers = [], resourceVersion, deletionTimestamp } = stored.metadata;
        if (finalizers.includes(name) === present || (present && deletionTimestamp)) return;
        const wanted = present ? [...finalizers, name] : finalizers.filter((other) => other !== name);
        await kube.patch(resource, policy.metadata, { metadata: { resourceVersion, finalizers: wanted } }, call);
      }),
    close: () => {
      store.close();
    },
  };
}

import { shardKeyOf, type PolicyObject } from '@tideline/api/schema';
import type { PolicyStore } from '@tideline/controller';
import type { Membership } from '@tideline/controller/membership';
import { Compressed, createCompressor, viewStore, withoutManagedFields } from '@tideline/kube';
import type { KubeObject, Resource, StoreOptions } from '@tideline/kube';
import type { OpenWatch, WatchHealth } from './watches.ts';

type PolicySelection<Raw extends KubeObject, Policy> = Omit<StoreOptions<Raw, Policy>, 'project'> & {
  project: (raw: Raw) => Policy;
};

export type PolicyWatch<Policy> = PolicyStore<Policy> & WatchHealth & { close(): void };

/**
 * Keeps this observer's policies as objects, and the others' compressed. A reader sees them all alike, and a share is
 * taken over without asking the API server for anything. Whoever keeps an object that it has read undoes the saving.
 */
export interface Shard {
  watch<Raw extends KubeObject, Policy extends PolicyObject>(
    options: PolicySelection<Raw, Policy>,
  ): PolicyWatch<Policy>;
  /** Until this is called, no policy is this observer's. */
  follow(membership: Pick<Membership, 'owns' | 'onChange'>): void;
}

interface Entry<Policy extends object> {
  shardKey: string;
  held: Policy | Compressed<Policy>;
}

export function openShard(openWatch: OpenWatch): Shard {
  const compressLost: (() => void)[] = [];
  let owns: Membership['owns'] = () => false;

  // One that has become ours stays expanded, so that it is the same object until it changes.
  function policyOf<Policy extends PolicyObject>(entry: Entry<Policy>): Policy {
    if (!(entry.held instanceof Compressed)) return entry.held;
    const policy = entry.held.expand();
    if (owns(entry.shardKey)) entry.held = policy;
    return policy;
  }

  return {
    watch<Raw extends KubeObject, Policy extends PolicyObject>(
      options: PolicySelection<Raw, Policy>,
    ): PolicyWatch<Policy> {
      const compress = createCompressor<Policy>();
      const store = openWatch<Raw, Entry<Policy>>({
        ...options,
        project(raw) {
          const policy = options.project(raw);
          const shardKey = shardKeyOf(policy);
          return { shardKey, held: owns(shardKey) ? policy : compress(policy) };
        },
      });
      compressLost.push(() => {
        for (const entry of store.values())
          if (!(entry.held instanceof Compressed) && !owns(entry.shardKey)) entry.held = compress(entry.held);
      });
      const values: PolicyStore<Policy>['values'] = (wanted = () => true) =>
        Iterator.from(store.values())
          .filter(({ shardKey }) => wanted(shardKey))
          .map(policyOf);
      const added = { values: { value: values }, problem: { get: () => store.problem } };
      return Object.create(viewStore(store, policyOf), added) as PolicyWatch<Policy>;
    },
    follow(membership) {
      owns = (shardKey) => membership.owns(shardKey);
      for (const compress of compressLost) membership.onChange(compress);
    },
  };
}

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Selects the objects of a policy kind, and keeps them without the bulky metadata that nothing here reads. */
export function policySelection<Policy extends PolicyObject>(
  resource: Resource,
  namespace: string | undefined,
): PolicySelection<Policy, Policy> {
  const { apiVersion, kind } = resource;
  return {
    resource,
    namespace: resource.namespaced ? namespace : undefined,
    project(policy) {
      const metadata = withoutManagedFields(policy.metadata);
      const { [LAST_APPLIED]: _applied, ...annotations } = metadata.annotations ?? {};
      return { ...policy, apiVersion, kind, metadata: { ...metadata, annotations } };
    },
  };
}

/** Watches a kind whose policies the observers divide between them. */
export function watchPolicies<Policy extends PolicyObject>(
  { shard, namespace }: { shard: Shard; namespace: string | undefined },
  resource: Resource,
): PolicyWatch<Policy> {
  return shard.watch(policySelection<Policy>(resource, namespace));
}

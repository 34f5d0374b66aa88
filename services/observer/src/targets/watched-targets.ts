import { objectKey, selectorText, type Kube, type KubeObject, type ObjectName, type Resource } from '@tideline/kube';
import { errorMessage } from '@tideline/telemetry';
import { createKeyedListeners } from '../keyed-listeners.ts';
import { isOlder } from '../resource-version.ts';
import type { FollowedTarget, Sighting, TargetState } from './target.ts';

type LabelSelector = Parameters<typeof selectorText>[0];

interface Workload extends KubeObject {
  spec?: { replicas?: number; selector?: LabelSelector };
  status?: { readyReplicas?: number; selector?: string };
}

type Seen = Omit<TargetState, 'stale'>;

/** One watch for all the targets of a kind. */
export interface WatchedTargets {
  follow(name: ObjectName, onChange: () => void): FollowedTarget;
  close(): void;
}

// Every workload of the kind is kept, whether or not a policy names it, so each is cut down to a few fields.
function project({ metadata, spec, status }: Workload): Seen {
  return {
    replicas: spec?.replicas ?? 1,
    ready: status?.readyReplicas ?? 0,
    podSelector: spec?.selector ? selectorText(spec.selector) : status?.selector,
    resourceVersion: metadata.resourceVersion,
    deleting: metadata.deletionTimestamp !== undefined,
  };
}

function matters(a: Seen | undefined, b: Seen | undefined): boolean {
  if (!a || !b) return true;
  return (
    a.replicas !== b.replicas || a.ready !== b.ready || a.podSelector !== b.podSelector || a.deleting !== b.deleting
  );
}

export function watchTargets(kube: Kube, resource: Resource, namespace: string | undefined): WatchedTargets {
  const store = kube.openStore<Workload, Seen>({ resource, namespace, project });
  const listeners = createKeyedListeners();
  store.subscribe((key, current, previous) => {
    if (matters(current, previous)) listeners.notify(key);
  });
  store.onHealth(() => {
    listeners.notifyAll();
  });

  function missing(name: ObjectName): Sighting {
    if (store.fresh)
      return {
        problem: { reason: 'TargetNotFound', message: `there is no ${resource.kind} "${name.name}" in this namespace` },
      };
    if (!store.error || store.synced) return undefined;
    return {
      problem: { reason: 'TargetUnreadable', message: `cannot list ${resource.plural}: ${errorMessage(store.error)}` },
    };
  }

  return {
    follow(name, onChange) {
      let written: Pick<Seen, 'replicas' | 'resourceVersion'> | undefined;
      return {
        sighting() {
          const seen = store.get(name);
          if (written && !(seen && isOlder(seen.resourceVersion, written.resourceVersion))) written = undefined;
          return seen ? { state: { ...seen, ...written, stale: !store.fresh } } : missing(name);
        },
        wrote(replicas, resourceVersion) {
          written = { replicas, resourceVersion };
        },
        refresh() {
          // The watch brings it.
        },
        close: listeners.add(objectKey(name), onChange),
      };
    },
    close: () => {
      store.close();
    },
  };
}

import { isDeepStrictEqual } from 'node:util';
import {
  DEPLOYMENTS,
  objectKey,
  PODS,
  REPLICA_SETS,
  STATEFUL_SETS,
  type KubeObject,
  type Resource,
} from '@tideline/kube';
import type { Problem } from '@tideline/scaling';
import type { Amounts, Workload } from '@tideline/scaling/budget';
import type { Cancel } from '@tideline/timing';
import { ownPods, type Owner } from '@tideline/workloads/pods';
import { footprintOf, newestOf, podRequestsOf, requestsOf } from '@tideline/workloads/requests';
import type { PodRequests, PodSpec, StoredPod } from '@tideline/workloads/requests';
import { parseSelector, selects } from '@tideline/workloads/selectors';
import { createKeyedListeners } from '../keyed-listeners.ts';
import type { OpenWatch, Watch } from '../watches.ts';

/** Where a policy's pods come from. */
export interface PodSource {
  namespace: string;
  /** Empty when it is not known, and then no pod is counted. */
  selector: string;
  target?: (Owner & { apiVersion: string }) | undefined;
  /** For Jobs, which have no target. */
  job?: { template?: { spec?: object }; parallelism?: number; completions?: number } | undefined;
}

export interface FollowedPods {
  /** Undefined until the first lists have been answered. */
  read(): Pick<Workload, 'pods' | 'passedOn'> | undefined;
  /** Whether any of the pods is terminating, or may be. */
  terminating(): boolean;
  problem(): Problem | undefined;
  close(): void;
}

/** The watches of pods and pod templates. Each starts when a member of a budget first needs it. */
export interface PodWatches {
  /** Without `requests`, only a Worker's StatefulSet is followed. */
  follow(source: PodSource, requests: boolean, onChange: () => void): FollowedPods;
  close(): void;
}

interface StoredWorkload extends KubeObject {
  spec?: { replicas?: number; template?: { spec?: PodSpec } };
}

interface Template {
  replicas: number;
  requests: Amounts;
}

const TEMPLATES: Partial<Record<string, Resource>> = {
  'apps/v1 Deployment': DEPLOYMENTS,
  'apps/v1 StatefulSet': STATEFUL_SETS,
  'apps/v1 ReplicaSet': REPLICA_SETS,
  'tideline.dev/v1alpha1 Worker': STATEFUL_SETS,
};

const keysOf = ({ namespace, labels }: PodRequests): string[] => [
  namespace,
  ...Object.entries(labels).map(([key, value]) => `${namespace} ${key}=${value}`),
];

const templateOf = ({ spec }: StoredWorkload): Template => ({
  replicas: spec?.replicas ?? 1,
  requests: requestsOf(spec?.template?.spec ?? {}),
});

const holderOfTemplate = ({ target }: PodSource): Resource | undefined =>
  target && TEMPLATES[`${target.apiVersion} ${target.kind}`];

function shapeOf(job: NonNullable<PodSource['job']>): { template: Amounts; podsEach: number } {
  const { template, parallelism = 1, completions = Infinity } = job;
  return { template: requestsOf(template?.spec ?? {}), podsEach: Math.max(1, Math.min(parallelism, completions)) };
}

export function watchPods(context: { openWatch: OpenWatch; namespace: string | undefined }): PodWatches {
  const { openWatch, namespace } = context;
  const listeners = createKeyedListeners();
  const templates = new Map<Resource, Watch<Template>>();
  let all: { store: Watch<PodRequests>; find: (key: string) => PodRequests[] } | undefined;

  function announcing<Kept>(store: Watch<Kept>, keys: (key: string, kept: Kept) => string[]): Watch<Kept> {
    store.subscribe((key, current, previous) => {
      const concerned = [current, previous].flatMap((kept) => (kept ? keys(key, kept) : []));
      for (const each of new Set(concerned)) listeners.notify(each);
    });
    store.onHealth(() => {
      listeners.notifyAll();
    });
    return store;
  }

  function allPods(): NonNullable<typeof all> {
    if (all) return all;
    const store = openWatch<KubeObject & StoredPod, PodRequests>({ resource: PODS, namespace, project: podRequestsOf });
    return (all = { store: announcing(store, (_key, pod) => keysOf(pod)), find: store.index(keysOf) });
  }

  function templatesOf(resource: Resource): Watch<Template> {
    const open = (): Watch<Template> =>
      openWatch<StoredWorkload, Template>({ resource, namespace, project: templateOf });
    const store = templates.get(resource) ?? announcing(open(), (key) => [`${resource.kind} ${key}`]);
    templates.set(resource, store);
    return store;
  }

  function followSelector(
    { namespace: home, selector: text, target }: PodSource,
    onChange: () => void,
  ): { list(): PodRequests[]; close: Cancel } {
    const selector = parseSelector(text);
    const equality = selector?.matchExpressions?.find(
      ({ operator, values }) => operator === 'In' && values?.length === 1,
    );
    const key = equality ? `${home} ${equality.key}=${equality.values?.[0] ?? ''}` : home;
    return {
      list() {
        const matching = selector
          ? allPods()
              .find(key)
              .filter(({ labels }) => selects(selector, labels))
          : [];
        return target ? ownPods(target, matching) : matching;
      },
      close: listeners.add(key, onChange),
    };
  }

  function follow(source: PodSource, requests: boolean, onChange: () => void): FollowedPods {
    const { target, job, selector } = source;
    const { template: ofJob, podsEach } = requests && job ? shapeOf(job) : { template: undefined, podsEach: 1 };
    const isWorker = target?.kind === 'Worker';
    const resource = requests || isWorker ? holderOfTemplate(source) : undefined;
    const name = { namespace: source.namespace, name: target?.name ?? '' };
    const owners = resource && templatesOf(resource);
    const stores = [owners, requests ? allPods().store : undefined].filter((store) => store !== undefined);
    const pods = requests ? followSelector(source, onChange) : undefined;
    const stopListening = resource && listeners.add(`${resource.kind} ${objectKey(name)}`, onChange);
    // Kept at zero, so that a pod which proved too large is not started again and again.
    let last: { template: Amounts | undefined; example: Amounts | undefined } | undefined;

    function footprint(found: PodRequests[], template: Amounts | undefined): Workload['pods'] {
      const example =
        newestOf(found)?.requests ?? (isDeepStrictEqual(last?.template, template) ? last?.example : undefined);
      last = { template, example };
      const stale = stores.some(({ fresh }) => !fresh) || (owners !== undefined && !template);
      return { ...footprintOf(found, { ...last, podsEach }), selector, stale };
    }

    return {
      read() {
        if (stores.some(({ synced, error }) => !synced && !error)) return undefined;
        const owner = owners?.get(name);
        return {
          pods: pods && footprint(pods.list(), ofJob ?? owner?.requests),
          passedOn: isWorker ? owner?.replicas : undefined,
        };
      },
      terminating: () => stores.some(({ fresh }) => !fresh) || (pods?.list().some((pod) => pod.terminating) ?? false),
      problem: () => stores.find(({ problem }) => problem)?.problem,
      close() {
        pods?.close();
        stopListening?.();
      },
    };
  }

  return {
    follow,
    close() {
      for (const store of [all?.store, ...templates.values()]) store?.close();
    },
  };
}

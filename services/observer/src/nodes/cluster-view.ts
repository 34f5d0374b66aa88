import type { Amounts } from '@tideline/api/quantity';
import { AUTOSCALERS } from '@tideline/api/registry';
import { CLAIMS, CSI_NODES, DISRUPTION_BUDGETS, QUOTAS, VOLUMES, WORKLOADS } from '@tideline/workloads/nodes';
import { projectBudget, projectClaim, projectCsiNode, projectNode, projectPod } from '@tideline/workloads/nodes';
import {
  projectQuota,
  projectRefusal,
  projectTaskPolicy,
  projectVolume,
  projectWorkload,
} from '@tideline/workloads/nodes';
import type { ClusterRecords, RawNode, RawWorkload } from '@tideline/workloads/nodes';
import { EVENTS, NODES, PODS } from '@tideline/kube';
import type { OpenWatch, Watch, WatchHealth } from '../watches.ts';

/** One NodeScaler's use of the cluster-wide watches. */
export interface ClusterView extends WatchHealth {
  /** Whether every first list has completed. */
  readonly synced: boolean;
  readonly error: Error | undefined;
  records(): ClusterRecords;
  close(): void;
}

export interface ViewListener {
  changed(): void;
  /** A Node came or went, so the provider probably has news too. */
  nodesMoved(): void;
}

/** Watches that are opened and closed together. */
interface Group<Records> {
  stores: Watch<unknown>[];
  records(): Records;
}

interface Sizing extends Group<Omit<ClusterRecords, 'storage'> & { storage: NonNullable<ClusterRecords['storage']> }> {
  /** Those without which the demand is not known. The others only spare purchases. */
  essential: Watch<unknown>[];
  volumes: Watch<unknown>[];
}

type Consolidating = Group<
  Pick<ClusterRecords, 'budgets' | 'taskPolicies'> & { attachable: (node: string) => Amounts | undefined }
>;

const ifFresh = <T>(store: Watch<T>): T[] => (store.fresh ? [...store.values()] : []);

function openSizing(openWatch: OpenWatch, listeners: Set<ViewListener>): Sizing {
  const pods = openWatch({
    resource: PODS,
    essential: true,
    fieldSelector: 'status.phase!=Failed',
    project: projectPod,
  });
  const nodes = openWatch({ resource: NODES, essential: true, project: (node: RawNode) => projectNode(node) });
  const workloads = WORKLOADS.map((resource) =>
    openWatch({ resource, essential: true, project: (workload: RawWorkload) => projectWorkload(resource, workload) }),
  );
  const quotas = openWatch({ resource: QUOTAS, project: projectQuota });
  const refusals = openWatch({ resource: EVENTS, fieldSelector: 'reason=FailedCreate', project: projectRefusal });
  const claims = openWatch({ resource: CLAIMS, project: projectClaim });
  const volumes = openWatch({ resource: VOLUMES, project: projectVolume });
  nodes.subscribe((_, current, previous) => {
    if (nodes.fresh && !(current && previous)) for (const listener of listeners) listener.nodesMoved();
  });
  return {
    stores: [pods, nodes, ...workloads, quotas, refusals, claims, volumes],
    essential: [pods, nodes, ...workloads],
    volumes: [claims, volumes],
    records: () => ({
      pods: [...pods.values()],
      nodes: [...nodes.values()],
      owners: workloads.flatMap((store) => [...store.values()]),
      quotas: ifFresh(quotas),
      refusals: ifFresh(refusals),
      storage: {
        claim: (namespace, name) => claims.get({ namespace, name }) ?? (claims.fresh ? null : undefined),
        volume: (name) => volumes.get({ name }),
        attachable: () => undefined,
      },
    }),
  };
}

function openConsolidating(openWatch: OpenWatch): Consolidating {
  const budgets = openWatch({ resource: DISRUPTION_BUDGETS, project: projectBudget });
  const csiNodes = openWatch({ resource: CSI_NODES, project: projectCsiNode });
  const policies = openWatch({ resource: AUTOSCALERS, project: projectTaskPolicy });
  return {
    stores: [budgets, csiNodes, policies],
    records: () => ({
      budgets: [...budgets.values()],
      taskPolicies: [...policies.values()],
      attachable: (name) => csiNodes.get({ name }),
    }),
  };
}

/** Keeps a group of watches open for as long as anyone listens to it. */
function share<Shared extends Group<unknown>>(
  open: (listeners: Set<ViewListener>) => Shared,
): (listener: ViewListener) => Shared & { leave(): void } {
  const listeners = new Set<ViewListener>();
  let shared: Shared | undefined;
  const changed = (): void => {
    for (const listener of listeners) listener.changed();
  };
  function start(): Shared {
    const group = open(listeners);
    for (const store of group.stores) {
      store.subscribe(changed);
      store.onHealth(changed);
    }
    return group;
  }
  return (given) => {
    const group = (shared ??= start());
    // Its own entry, since a view is replaced by opening the next before closing the last.
    const listener = { ...given };
    listeners.add(listener);
    const leave = (): void => {
      if (!listeners.delete(listener) || listeners.size > 0) return;
      for (const store of group.stores) store.close();
      shared = undefined;
    };
    return { ...group, leave };
  };
}

export type ViewCluster = (listener: ViewListener, consolidating: boolean) => ClusterView;

/** Watching every pod is costly, so the watches are shared, and run only while a NodeScaler needs them. */
export function shareClusterView(openWatch: OpenWatch): ViewCluster {
  const joinSizing = share((listeners) => openSizing(openWatch, listeners));
  const joinConsolidating = share(() => openConsolidating(openWatch));
  return (listener, consolidating) => {
    const sizing = joinSizing(listener);
    const more = consolidating ? joinConsolidating(listener) : undefined;
    const all = [...sizing.stores, ...(more?.stores ?? [])];
    const needed = more ? [...sizing.essential, ...sizing.volumes, ...more.stores] : sizing.essential;
    return {
      get synced() {
        return sizing.essential.every((store) => store.synced) && all.every((store) => store.synced || store.error);
      },
      get fresh() {
        return needed.every((store) => store.fresh);
      },
      get error() {
        return sizing.essential.find((store) => store.error)?.error;
      },
      get problem() {
        return needed.find((store) => store.problem)?.problem;
      },
      records() {
        const records = sizing.records();
        if (!more) return records;
        const { attachable, ...disruption } = more.records();
        return { ...records, ...disruption, storage: { ...records.storage, attachable } };
      },
      close() {
        sizing.leave();
        more?.leave();
      },
    };
  };
}

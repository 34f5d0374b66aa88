// Every kind that Tideline serves. The CRDs, RBAC, the CLI and the console are made from this list, which imports
// nothing so that a command need not load the schemas.

export const GROUP = 'tideline.dev';
const VERSION = 'v1alpha1';
export const API_VERSION = `${GROUP}/${VERSION}`;
export const KEDA_API_VERSION = 'keda.sh/v1alpha1';

/** It is also a `Resource` for libs/kube. */
export interface KindName {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  shortNames?: string[];
}

/** A kind that the observer evaluates. */
export interface PolicyKind extends KindName {
  /** What its counts count. */
  unit: 'replica' | 'Job' | 'node' | 'workload';
  /** The fields of its stored status that hold those counts. */
  counts: { current: string; ready?: string; desired?: string };
  /** The fields of its spec that bound them, or that set the count. Absent for a kind that governs others. */
  bounds?: { min: string; max: string } | { exactly: string };
  /** It governs other workloads and has no target of its own, so it cannot be paused. */
  governs?: true;
  /** It limits tenants, so the `edit` role may read it but not write it. */
  budget?: true;
  /** Whether it can itself be scaled, through the scale subresource. */
  scalable?: true;
}

const own = (kind: string): KindName => ({
  apiVersion: API_VERSION,
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: true,
});
const keda = (kind: string, shortName: string): KindName => ({
  ...own(kind),
  apiVersion: KEDA_API_VERSION,
  shortNames: [shortName],
});

const REPLICAS = { unit: 'replica', counts: { current: 'currentReplicas', desired: 'desiredReplicas' } } as const;
const JOBS = { unit: 'Job', counts: { current: 'unfinishedJobs', desired: 'desiredJobs' } } as const;
const KEDA_BOUNDS = { min: 'minReplicaCount', max: 'maxReplicaCount' };

export const AUTOSCALERS: PolicyKind = {
  ...own('Autoscaler'),
  ...REPLICAS,
  bounds: { min: 'minReplicas', max: 'maxReplicas' },
};
export const JOB_SCALERS: PolicyKind = { ...own('JobScaler'), ...JOBS, bounds: { min: 'minJobs', max: 'maxJobs' } };
export const WORKERS: PolicyKind = {
  ...own('Worker'),
  unit: 'replica',
  counts: { current: 'replicas', ready: 'readyReplicas' },
  bounds: { exactly: 'replicas' },
  scalable: true,
};
export const NODE_SCALERS: PolicyKind = {
  ...own('NodeScaler'),
  namespaced: false,
  unit: 'node',
  counts: { current: 'nodes', ready: 'readyNodes', desired: 'targetNodes' },
  bounds: { min: 'minNodes', max: 'maxNodes' },
};
export const SCALED_OBJECTS: PolicyKind = { ...keda('ScaledObject', 'so'), ...REPLICAS, bounds: KEDA_BOUNDS };
export const SCALED_JOBS: PolicyKind = { ...keda('ScaledJob', 'sj'), ...JOBS, bounds: KEDA_BOUNDS };
export const SLEEP_SCHEDULES: PolicyKind = {
  ...own('SleepSchedule'),
  unit: 'workload',
  counts: { current: 'awakeWorkloads' },
  governs: true,
};
export const BUDGETS: PolicyKind = { ...own('Budget'), ...REPLICAS, governs: true, budget: true };
export const CLUSTER_BUDGETS: PolicyKind = { ...BUDGETS, ...own('ClusterBudget'), namespaced: false };
export const RESERVATIONS: KindName = own('Reservation');

/** In the order in which a bare name is looked up. */
export const POLICY_KINDS: readonly PolicyKind[] = [
  AUTOSCALERS,
  JOB_SCALERS,
  WORKERS,
  SCALED_OBJECTS,
  SCALED_JOBS,
  NODE_SCALERS,
  SLEEP_SCHEDULES,
  BUDGETS,
  CLUSTER_BUDGETS,
];

/** The kinds that have a CRD in Tideline's own group. */
export const OWN_KINDS: readonly (KindName & Partial<PolicyKind>)[] = [...POLICY_KINDS, RESERVATIONS].filter(
  ({ apiVersion }) => apiVersion === API_VERSION,
);

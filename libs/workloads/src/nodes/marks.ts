import { isDuration, parseDuration, type PolicyMetadata } from '@tideline/api/schema';
import type { Labels } from './selector.ts';

/** On a Node that Tideline has cordoned in order to remove it. The value is the time. */
export const DRAINING_ANNOTATION = 'tideline.dev/draining';
/** On a Node that is draining or steered, until the provider has been told to delete it. The value is the NodeScaler's uid. */
export const DRAINED_BY_LABEL = 'tideline.dev/drained-by';
/** On a Node whose provider has agreed to delete it. */
export const REMOVED_ANNOTATION = 'tideline.dev/removed';
/** On a draining Node. kube-proxy fails its load balancers' health checks for this taint, and not for a cordon. */
export const DRAINING_TAINT = 'ToBeDeletedByClusterAutoscaler';
/** With the effect PreferNoSchedule, on a Node that the pool can do without. */
export const STEERED_TAINT = 'tideline.dev/steered';
/** On a pod that was taken out of its ReplicaSet, so that this makes another. The value is the ReplicaSet's name. */
export const REPLACED_ANNOTATION = 'tideline.dev/replaced';
export const TEMPLATE_HASH_LABEL = 'pod-template-hash';

export interface Marks {
  labels?: Labels | undefined;
  annotations?: Labels | undefined;
}

const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';
const KEEP: [key: string, value: string][] = [
  ['tideline.dev/do-not-remove', 'true'],
  ['cluster-autoscaler.kubernetes.io/scale-down-disabled', 'true'],
  [SAFE_TO_EVICT, 'false'],
];
const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';

function valueOf({ labels = {}, annotations = {} }: Marks, key: string): string | undefined {
  return (annotations[key] ?? labels[key])?.trim().toLowerCase();
}

/** Until when a Node, or a pod on it, says that the node must stay: Infinity for ever, and 0 if it does not. */
export function keptUntilMs(metadata: PolicyMetadata): number {
  if ('node-role.kubernetes.io/control-plane' in (metadata.labels ?? {})) return Infinity;
  if (KEEP.some(([key, value]) => valueOf(metadata, key) === value)) return Infinity;
  const value = valueOf(metadata, DO_NOT_DISRUPT) ?? 'false';
  if (value === 'false') return 0;
  // Whatever else it says is a wish to stay.
  const forMs = isDuration(value) ? parseDuration(value) : 0;
  return forMs > 0 ? Date.parse(metadata.creationTimestamp) + forMs : Infinity;
}

export function isSafeToEvict(marks: Marks): boolean {
  return valueOf(marks, SAFE_TO_EVICT) === 'true';
}

/** The two parts of the name of a Deployment's ReplicaSet. */
export function splitReplicaSet(name: string): { deployment: string; hash: string } {
  const at = name.lastIndexOf('-');
  return { deployment: name.slice(0, at), hash: name.slice(at + 1) };
}

/** Whether the object belongs to the control plane, or to Tideline itself. */
export function isAddOn({ namespace, labels = {}, annotations = {} }: Marks & { namespace?: string }): boolean {
  return (
    namespace === 'kube-system' ||
    annotations['objectset.rio.cattle.io/owner-gvk'] === 'k3s.cattle.io/v1, Kind=Addon' ||
    'addonmanager.kubernetes.io/mode' in labels ||
    labels['app.kubernetes.io/part-of'] === 'tideline'
  );
}

export interface Owner {
  apiVersion: string;
  kind: string;
  name: string;
}

/**
 * The object's controller, looking through a Deployment's ReplicaSet. That is done by name, so there is no
 * ReplicaSet watch, which could lag behind the pods and have them counted apart from their Deployment.
 */
export function ownerOf({ ownerReferences = [], labels = {}, annotations }: PolicyMetadata): Owner | undefined {
  const former = annotations?.[REPLACED_ANNOTATION];
  if (former) return { apiVersion: 'apps/v1', kind: 'Deployment', name: splitReplicaSet(former).deployment };
  const reference = ownerReferences.find((each) => each.controller) ?? ownerReferences[0];
  if (!reference) return undefined;
  const { apiVersion, kind, name } = reference;
  const suffix = `-${labels[TEMPLATE_HASH_LABEL] ?? ''}`;
  const isDeployed = kind === 'ReplicaSet' && name.endsWith(suffix);
  return isDeployed
    ? { apiVersion, kind: 'Deployment', name: name.slice(0, -suffix.length) }
    : { apiVersion, kind, name };
}

/** Tells apart kinds of the same name in different groups, but not versions. */
export function unitKey(namespace: string, { apiVersion, kind, name }: Owner): string {
  return `${namespace}/${kind}.${apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')))}/${name}`;
}

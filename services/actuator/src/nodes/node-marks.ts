// The marks that steering and draining leave on a Node and its pods, and taking them all off again.
import { DRAINED_BY_LABEL, DRAINING_ANNOTATION, DRAINING_TAINT, REPLACED_ANNOTATION } from '@tideline/workloads/nodes';
import {
  splitReplicaSet,
  STEERED_TAINT,
  TEMPLATE_HASH_LABEL,
  type RawNode,
  type RawPod,
} from '@tideline/workloads/nodes';
import { controllerOf, DELETION_COST, STEERED_COST } from '@tideline/workloads/pods';
import { hasStatus, KubeError, NODES, PODS, REPLICA_SETS } from '@tideline/kube';
import { Refusal } from '../refusal.ts';
import { evict } from './eviction.ts';
import type { Caller, NodeOrder } from './order.ts';

type Taints = NonNullable<NonNullable<RawNode['spec']>['taints']>;

/** Follows the time in the annotation when the cordon is someone else's, and so is not Tideline's to lift. */
const WAS_CORDONED = ' already-cordoned';

export function podsOn({ kube, call }: Caller, node: string): Promise<RawPod[]> {
  return kube.list<RawPod>(PODS, { fieldSelector: `spec.nodeName=${node}` }, call);
}

// A merge patch replaces the taints whole, so it must be of the version that they were read from.
async function patchNode({ kube, call }: Caller, { metadata }: RawNode, marks: object, spec: object): Promise<void> {
  const patch = { metadata: { resourceVersion: metadata.resourceVersion, ...marks }, spec };
  await kube.patch(NODES, metadata, patch, call).catch((error: unknown) => {
    throw hasStatus(error, 409) || hasStatus(error, 404)
      ? new Refusal('Stale', `${metadata.name} has changed since`)
      : error;
  });
}

function taintsWithout({ spec }: RawNode, ...keys: string[]): Taints {
  return spec?.taints?.filter(({ key }) => !keys.includes(key)) ?? [];
}

export async function cordon(order: NodeOrder, node: RawNode): Promise<void> {
  const nowMs = order.clock.now();
  const mark = new Date(nowMs).toISOString() + (node.spec?.unschedulable ? WAS_CORDONED : '');
  const taint = { key: DRAINING_TAINT, value: String(Math.floor(nowMs / 1000)), effect: 'NoSchedule' };
  const marks = {
    annotations: { [DRAINING_ANNOTATION]: mark },
    labels: { [DRAINED_BY_LABEL]: order.scaler.metadata.uid },
  };
  await patchNode(order, node, marks, { unschedulable: true, taints: [...taintsWithout(node, DRAINING_TAINT), taint] });
}

/** A cost is only a preference, so a namespace that refuses it holds up no other. */
async function setCost({ kube, call }: Caller, { metadata }: RawPod, cost: string | null): Promise<void> {
  // The version keeps it off a pod that has just been marked as busy.
  const patch = { metadata: { resourceVersion: metadata.resourceVersion, annotations: { [DELETION_COST]: cost } } };
  await kube.patch(PODS, metadata, patch, call).catch((error: unknown) => {
    if (hasStatus(error, 409)) throw new Refusal('Stale', `${metadata.name} has changed since`);
    if (!(error instanceof KubeError && error.status >= 400)) throw error;
  });
}

export async function steer(order: NodeOrder, node: RawNode): Promise<void> {
  if (!node.spec?.taints?.some(({ key }) => key === STEERED_TAINT)) {
    const taints = [...taintsWithout(node), { key: STEERED_TAINT, effect: 'PreferNoSchedule' }];
    await patchNode(order, node, { labels: { [DRAINED_BY_LABEL]: order.scaler.metadata.uid } }, { taints });
  }
  const unmarked = (await podsOn(order, node.metadata.name)).filter(
    ({ metadata }) =>
      controllerOf(metadata)?.kind === 'ReplicaSet' && metadata.annotations?.[DELETION_COST] === undefined,
  );
  await Promise.all(unmarked.map((pod) => setCost(order, pod, STEERED_COST)));
}

/** Takes a pod out of its ReplicaSet, which makes another. It keeps its other labels, and so its Services. */
export async function detach({ kube, call }: Caller, { metadata }: RawPod, replicaSet: string): Promise<void> {
  const marks = { labels: { [TEMPLATE_HASH_LABEL]: null }, annotations: { [REPLACED_ANNOTATION]: replicaSet } };
  await kube.patch(PODS, metadata, { metadata: { uid: metadata.uid, ...marks } }, call);
}

async function unmarkPod(caller: Caller, pod: RawPod): Promise<void> {
  const { uid, annotations = {} } = pod.metadata;
  const replicaSet = annotations[REPLACED_ANNOTATION];
  const steered = annotations[DELETION_COST] === STEERED_COST;
  if (replicaSet === undefined) return steered ? setCost(caller, pod, null) : undefined;
  const { namespace = '', name } = pod.metadata;
  const set = await caller.kube.get(
    REPLICA_SETS,
    { namespace, name: replicaSet },
    { ...caller.call, subresource: 'scale' },
  );
  // Its Deployment was deleted meanwhile, which would have ended it too.
  if (!set) return void (await evict(caller, { namespace, name, uid }));
  // The ReplicaSet adopts it again, and then removes the newer of the two.
  const labels = { [TEMPLATE_HASH_LABEL]: splitReplicaSet(replicaSet).hash };
  const metadata = {
    uid,
    labels,
    annotations: { [REPLACED_ANNOTATION]: null, ...(steered && { [DELETION_COST]: null }) },
  };
  await caller.kube.patch(PODS, pod.metadata, { metadata }, caller.call).catch((error: unknown) => {
    if (!hasStatus(error, 404)) throw error;
  });
}

/** The pods come first, since it is by the Node's marks that an interrupted call is found and repeated. */
export async function unmark(caller: Caller, node: RawNode): Promise<void> {
  const { name, labels = {}, annotations = {} } = node.metadata;
  const mark = annotations[DRAINING_ANNOTATION];
  const taints = taintsWithout(node, STEERED_TAINT, ...(mark === undefined ? [] : [DRAINING_TAINT]));
  if (mark === undefined && !(DRAINED_BY_LABEL in labels) && taints.length === taintsWithout(node).length) return;
  await Promise.all((await podsOn(caller, name)).map((pod) => unmarkPod(caller, pod)));
  const marks = { annotations: { [DRAINING_ANNOTATION]: null }, labels: { [DRAINED_BY_LABEL]: null } };
  await patchNode(caller, node, marks, {
    taints,
    ...(mark !== undefined && { unschedulable: mark.endsWith(WAS_CORDONED) }),
  });
}

import {
  createExclusion,
  MAX_OWNER_DEPTH,
  projectPod,
  projectWorkload,
  unitKey,
  WORKLOADS,
  type OwnerRecord,
  type PodRecord,
  type Unit,
} from '@tideline/workloads/nodes';
import { hasStatus, type KubeObject } from '@tideline/kube';
import { podsOn } from './node-marks.ts';
import type { NodeOrder } from './order.ts';

/** A pod that would not go with its node. */
export type Occupant = PodRecord & { uid: string; isWork: boolean };

async function readOwner(
  { kube, scaler, call }: NodeOrder,
  { namespace, owner }: Unit,
): Promise<OwnerRecord | undefined> {
  const kinds = [...WORKLOADS, ...(scaler.spec.customResources ?? [])];
  const listed = owner && kinds.find((kind) => unitKey('', { ...kind, name: owner.name }) === unitKey('', owner));
  const resource = listed && (await kube.discover(listed.apiVersion, listed.kind));
  if (!owner || !resource) return undefined;
  const name = { namespace: resource.namespaced ? namespace : undefined, name: owner.name };
  const object = await kube.get<KubeObject>(resource, name, call).catch((error: unknown) => {
    // An owner that cannot be read excludes nothing, which errs towards keeping the node.
    if (!hasStatus(error, 403)) throw error;
  });
  return object ? projectWorkload(resource, { metadata: object.metadata }) : undefined;
}

async function isWork(order: NodeOrder, pod: Unit): Promise<boolean> {
  const owners = new Map<string, OwnerRecord>();
  let unit = pod;
  while (!createExclusion(order.scaler.spec, owners)(pod)) {
    const owner = owners.size < MAX_OWNER_DEPTH ? await readOwner(order, unit) : undefined;
    if (!owner || owners.has(owner.key)) return true;
    owners.set(owner.key, owner);
    unit = owner;
  }
  return false;
}

/** Reads from the API server, not from a watch, what is on the node right now. */
export async function occupantsOf(order: NodeOrder, node: string): Promise<Occupant[]> {
  const occupants: Occupant[] = [];
  for (const raw of await podsOn(order, node)) {
    const pod = projectPod(raw);
    if (!pod || pod.follows || pod.state === 'succeeded') continue;
    // A pod that has never started holds no work, and its set makes it again.
    const futile = pod.stuck !== undefined && pod.set !== undefined;
    occupants.push({ ...pod, uid: raw.metadata.uid, isWork: !futile && (await isWork(order, pod)) });
  }
  return occupants;
}

// Each write sets an absolute count by compare-and-swap, so none can apply twice.
import type { Instance } from '@tideline/workloads/nodes';
import { hasStatus, type CallOptions, type KubeClient } from '@tideline/kube';
import { ProviderError, type Removal } from '../provider.ts';
import type { Machine } from './objects.ts';
import { DELETE_ANNOTATION, markOf, type Snapshot } from './snapshot.ts';

const OUR_MARK = 'tideline';
/** Cluster API puts this on a Node once it knows whose it is. */
const CLAIMED_ANNOTATION = 'cluster.x-k8s.io/cluster-name';
const CLAIMED_WITHIN_MS = 900_000;

/** A pool as it was just read, and the means to write to it. */
export type Target = Snapshot & { kube: KubeClient; call: CallOptions; nowMs: number };

function checkWritable({ kind, size, paused }: Snapshot, from: number): void {
  if (paused) throw new ProviderError('ProviderRefused', paused);
  if (size !== from) throw new ProviderError('Stale', `the ${kind} has been scaled since`);
}

// Lowering the replicas deletes whichever Machine Cluster API ranks first, so that must be the drained one.
function checkChoiceIsOurs(staying: Machine[], chosen: Set<string>): void {
  const refuse = (why: string): never => {
    throw new ProviderError(
      'ProviderRefused',
      `${why}, so Cluster API might delete another Machine than the drained one`,
    );
  };
  const sets = new Set(staying.map(({ metadata }) => metadata.ownerReferences?.find((owner) => owner.controller)?.uid));
  if (sets.size > 1 && chosen.size < staying.length) refuse('the MachineDeployment is rolling out');
  const marked = staying.find(
    (machine) => !chosen.has(machine.metadata.name) && (markOf(machine) ?? OUR_MARK) !== OUR_MARK,
  );
  if (marked) refuse(`Machine ${marked.metadata.name} has someone else's ${DELETE_ANNOTATION} annotation`);
}

// A management cluster holds the pools of many clusters, and another's instances look as if they had never joined.
function checkNodesAreHere({ pool, bare }: Snapshot, { machines }: Removal): void {
  if (bare.length === 0 || machines.length === 0 || !pool.status?.nodeRefs?.length) return;
  if (machines.some(({ node }) => node)) return;
  throw new ProviderError('ProviderRefused', `the Nodes of MachinePool ${pool.metadata.name} are not in this cluster`);
}

// A MachinePool lists an instance late, on AWS by up to 3 minutes. Until then a node at work looks like an unfilled request.
function checkNoneIsUnlisted({ kind, pool, nowMs }: Target, { machines, unfilled, strangers }: Removal): void {
  if (kind !== 'MachinePool' || (unfilled === 0 && machines.every(({ node }) => node))) return;
  const unclaimed = strangers.find(
    ({ metadata: { annotations = {}, creationTimestamp } }) =>
      !(CLAIMED_ANNOTATION in annotations) && nowMs - Date.parse(creationTimestamp) < CLAIMED_WITHIN_MS,
  );
  if (!unclaimed) return;
  const message = `the new Node ${unclaimed.metadata.name} may be one that MachinePool ${pool.metadata.name} has yet to list`;
  throw new ProviderError('ProviderRefused', message);
}

function checkRemoval(target: Target, removal: Removal, chosen: Set<string>): void {
  const { kind, staying, bare, indivisible } = target;
  const { from, unfilled, removed } = removal;
  if (indivisible && chosen.size > 0 && chosen.size + unfilled < from)
    throw new ProviderError('ProviderRefused', indivisible);
  const ids = new Set([...staying.map(({ metadata }) => metadata.name), ...bare]).difference(removed);
  if (!chosen.isSubsetOf(ids) || ids.size > from - unfilled)
    throw new ProviderError('Stale', `the ${kind}'s Machines have changed since`);
  checkNodesAreHere(target, removal);
  checkNoneIsUnlisted(target, removal);
  checkChoiceIsOurs(staying, chosen);
}

async function scaleTo({ kube, call, kind, resources, pool }: Target, replicas: number): Promise<void> {
  const patch = { metadata: { resourceVersion: pool.metadata.resourceVersion }, spec: { replicas } };
  try {
    await kube.patch(resources.pools, pool.metadata, patch, { ...call, subresource: 'scale' });
  } catch (error) {
    throw hasStatus(error, 409) ? new ProviderError('Stale', `the ${kind} has changed since`) : error;
  }
}

async function setMark({ kube, call, resources }: Target, machine: Machine, wanted: boolean): Promise<void> {
  if (markOf(machine) !== (wanted ? undefined : OUR_MARK)) return;
  const annotations = { [DELETE_ANNOTATION]: wanted ? OUR_MARK : null };
  await kube.patch(resources.machines, machine.metadata, { metadata: { annotations } }, call);
}

export async function grow(target: Target, from: number, to: number): Promise<void> {
  checkWritable(target, from);
  await scaleTo(target, to);
}

export async function remove(target: Target, removal: Removal): Promise<void> {
  const chosen = new Set(removal.machines.map(({ instance }) => instance.id));
  checkWritable(target, removal.from);
  checkRemoval(target, removal, chosen);
  for (const machine of target.staying) {
    const { name } = machine.metadata;
    await setMark(target, machine, chosen.has(name) || removal.removed.has(name));
  }
  await scaleTo(target, removal.from - chosen.size - removal.unfilled);
  await removal.onDeleted();
}

/** Also while the pool is paused, since a mark left behind would choose the next Machine to go. */
export async function spare(target: Target, instances: Instance[]): Promise<void> {
  const ids = new Set(instances.map(({ id }) => id));
  for (const machine of target.staying) if (ids.has(machine.metadata.name)) await setMark(target, machine, false);
}

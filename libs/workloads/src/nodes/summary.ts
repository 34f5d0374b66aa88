import type { Plain } from '@tideline/contracts';
import type { NodeCheckpoint, NodeObservation, NodePolicy, NodeTemplate, PoolNode } from '@tideline/contracts/nodes';
import { toNodePolicy, type NodeScaler } from '@tideline/api/node-scaler';
import { MAX_RESOURCES, sharePods, type PoolOffer } from '@tideline/scaling/nodes';
import { createExclusion, ownerIn, type Owners } from './exclusion.ts';
import { membersOf, type Instance, type Member } from './members.ts';
import type { NodeRecord } from './node-record.ts';
import type { OwnerRecord } from './owner-record.ts';
import { placementOf } from './placement.ts';
import type { PodRecord } from './pod-record.ts';
import { addTo } from './pod-spec.ts';
import type { ClusterRecords } from './records.ts';
import { clashList, indexRepulsions, type FindClashes } from './repulsions.ts';
import type { Unit } from './unit.ts';
import { failingSets, groupByShape, isFutile, unplacedPods, type Unplaced } from './waiting.ts';
import { divideByZone } from './zones.ts';

/** A NodeScaler, with what its provider and its last decision have said. */
export interface KnownPool {
  scaler: NodeScaler;
  /** With the nodes that are being asked for. */
  size: number;
  max?: number | undefined;
  instances: Instance[];
  template?: Plain<NodeTemplate> | undefined;
  /** Set when its provider cannot remove single machines, so that emptying one is of no use. */
  indivisible?: string | undefined;
  /** Why it cannot grow now. */
  unavailable?: string | undefined;
  checkpoint?: Plain<NodeCheckpoint> | undefined;
}

export interface Summary {
  policy: Plain<NodePolicy>;
  observation: Pick<
    Plain<NodeObservation>,
    'nodes' | 'waiting' | 'daemons' | 'unreconciled' | 'otherPools' | 'chosenBecause' | 'placement'
  >;
}

interface Pool extends KnownPool {
  name: string;
  members: Member[];
  policy: Plain<NodePolicy> & { node: Plain<NodeTemplate> };
  isExcluded: (unit: Unit) => boolean;
}

/** What the summaries of all pools share. */
interface Census {
  podsByNode: ReadonlyMap<string | undefined, PodRecord[]>;
  findClashes: FindClashes;
  isFutile: (pod: PodRecord) => boolean;
}

const UNREGISTERED = { name: '', createdAtMs: 0, ready: false, readyChangedAtMs: 0, cordoned: false, draining: false };

/** Consolidation goes by requests, so a pool that has no description of its nodes takes the size of its oldest. */
function sizeOf(members: Member[]): Plain<NodeTemplate>['allocatable'] {
  const [oldest] = members
    .flatMap(({ node }) => (node?.ready ? [node] : []))
    .sort((a, b) => a.createdAtMs - b.createdAtMs);
  return Object.fromEntries(
    Object.entries(oldest?.template.allocatable ?? {})
      .filter(([, amount]) => amount > 0)
      .slice(0, MAX_RESOURCES),
  );
}

function poolOf(known: KnownPool, cluster: ClusterRecords, owners: Owners): Pool {
  const { metadata, spec } = known.scaler;
  const members = membersOf(known.instances, cluster.nodes);
  const policy = toNodePolicy(spec, known.template);
  if (spec.consolidation && Object.keys(policy.node.allocatable).length === 0)
    policy.node.allocatable = sizeOf(members);
  return { ...known, name: metadata.name, members, policy, isExcluded: createExclusion(spec, owners) };
}

/** A provider's description often leaves devices out. One that no pool lists is tried on those that the user has not sized. */
function allowUnlistedDevices(pools: Pool[], unplaced: Unplaced[]): void {
  const requested = new Set(unplaced.flatMap(({ footprint }) => Object.keys(footprint.requests)));
  const unlisted = [...requested].filter((name) => pools.every(({ policy }) => !(name in policy.node.allocatable)));
  for (const {
    scaler,
    policy: { node },
  } of pools) {
    const size = Object.keys(node.allocatable).length;
    if (scaler.spec.node?.allocatable || size === 0) continue;
    for (const name of unlisted.sort().slice(0, Math.max(0, MAX_RESOURCES - size)))
      node.allocatable[name] = Number.MAX_SAFE_INTEGER;
  }
}

function factsOf(
  node: NodeRecord | undefined,
): typeof UNREGISTERED & Pick<Plain<PoolNode>, 'drainingAtMs' | 'steered'> {
  if (!node) return UNREGISTERED;
  const { name, createdAtMs, ready, readyChangedAtMs, cordoned, draining, drainingAtMs, steered } = node;
  return { name, createdAtMs, ready, readyChangedAtMs, cordoned, draining, drainingAtMs, steered };
}

function keepOf({ instance, node }: Member, movable: PodRecord[]): Pick<Plain<PoolNode>, 'keep' | 'keepUntilAtMs'> {
  if (!node) return { keep: instance.joined };
  const untilMs = movable.reduce(
    (latest, pod) => Math.max(latest, pod.state === 'live' ? pod.keptUntilMs : 0),
    node.keptUntilMs,
  );
  return { keep: untilMs === Infinity, keepUntilAtMs: untilMs > 0 && untilMs < Infinity ? untilMs : undefined };
}

function poolNodeOf(member: Member, { isExcluded }: Pool, census: Census): Plain<PoolNode> {
  const { instance, node } = member;
  const pods = (node && census.podsByNode.get(node.name)) ?? [];
  const bound = pods.filter((pod) => pod.node !== undefined);
  const movable = bound.filter((pod) => !pod.follows);
  const work = movable.filter((pod) => !isExcluded(pod) && !census.isFutile(pod));
  const live = work.filter((pod) => pod.state === 'live').length;
  const clashes = bound.map(census.findClashes);
  return {
    ...{ instance: instance.id, error: instance.error, ...factsOf(node), ...keepOf(member, movable) },
    pods: live,
    // No kubelet will ever confirm the end of a pod on a lost node.
    finishing: node?.ready ? work.length - live : 0,
    addOns: movable.length - work.length,
    awaited: pods.some((pod) => pod.node === undefined && !pod.follows),
    requested: bound.reduce((sum, pod) => addTo(sum, pod.footprint.requests), {}),
    repels: clashList(clashes.flatMap(({ repels }) => repels)),
    matches: clashList(clashes.flatMap(({ matches }) => matches)),
    offer: work.length === 0 && node ? { ...node.template, labels: {} } : undefined,
  };
}

function offerOf(pool: Pool, census: Census): PoolOffer {
  const { name, scaler, policy, size, max: providerMax, unavailable, checkpoint } = pool;
  const { priority = 0, price } = scaler.spec;
  const nodes = pool.members.map((member) => poolNodeOf(member, pool, census));
  return { name, priority, price, policy, size, providerMax, nodes, unavailable, checkpoint };
}

function isPreferred(a: Pool, b: Pool): boolean {
  const lead = (a.scaler.spec.priority ?? 0) - (b.scaler.spec.priority ?? 0);
  return lead === 0 ? a.name < b.name : lead > 0;
}

function countUnreconciled(owners: Owners, pods: PodRecord[], own: Pool, rivals: Pool[]): number {
  const lists = ({ scaler }: Pool, resource: OwnerRecord): boolean | undefined =>
    scaler.spec.customResources?.some(({ kind }) => kind === resource.kind);
  const isTaken = (resource: OwnerRecord): boolean =>
    !own.isExcluded(resource) &&
    !rivals.some((rival) => isPreferred(rival, own) && !rival.isExcluded(resource) && lists(rival, resource));
  const resources = new Set(owners.values().filter((owner) => owner.unreconciled && isTaken(owner)));
  if (resources.size === 0) return 0;
  // One that has work of its own is counted through that work.
  const working = [
    ...owners.values().filter((owner) => owner.replicas > 0),
    ...pods.filter((pod) => pod.state === 'live'),
  ];
  const parents = new Set(working.map((unit) => ownerIn(owners, unit)));
  return resources.difference(parents).size;
}

function daemonsOf({ owners }: ClusterRecords): Summary['observation']['daemons'] {
  return owners.flatMap(({ kind, template }) =>
    kind === 'DaemonSet' && template
      ? [{ requests: template.footprint.requests, ...template.constraints, repels: [], matches: [], confines: [] }]
      : [],
  );
}

/** Reduces a cluster to what the decision for one pool needs, in time linear in the number of objects. */
export function summarise(cluster: ClusterRecords, known: KnownPool, others: KnownPool[], nowMs: number): Summary {
  const owners: Owners = new Map(cluster.owners.map((owner) => [owner.key, owner]));
  const own = poolOf(known, cluster, owners);
  const rivals = others.map((other) => poolOf(other, cluster, owners));
  const pools = [own, ...rivals];
  const ignoredBy = (unit: Unit): string[] =>
    pools
      .filter((pool) => pool.isExcluded(unit))
      .map(({ name }) => name)
      .sort();

  const present = cluster.pods.filter((pod) => pod.state !== 'succeeded');
  const failureOf = failingSets(present);
  const unplaced = unplacedPods(cluster, owners, failureOf).filter(
    (pods) => !pools.every((pool) => pool.isExcluded(pods)),
  );
  allowUnlistedDevices(pools, unplaced);
  const census: Census = {
    podsByNode: Map.groupBy(present, (pod) => pod.node ?? pod.waiting?.nominated),
    findClashes: indexRepulsions([...present, ...unplaced].map(({ footprint }) => footprint)),
    isFutile: (pod) => isFutile(pod, failureOf),
  };
  const groups = groupByShape(unplaced, { findClashes: census.findClashes, ignoredBy, storage: cluster.storage });
  const waiting = divideByZone(
    groups,
    pools.map(({ policy }) => policy.node),
    cluster,
  );
  const daemons = daemonsOf(cluster);
  const offer = offerOf(own, census);
  const offers = [offer, ...(waiting.length > 0 ? rivals.map((rival) => offerOf(rival, census)) : [])];
  const share = sharePods(waiting, offers, daemons, nowMs).get(own.name);

  const podsOn = ({ name }: NodeRecord): PodRecord[] =>
    census.podsByNode.get(name)?.filter(({ node }) => node !== undefined) ?? [];
  const follows = (pod: PodRecord): boolean => pod.follows || census.isFutile(pod);
  const { spec } = own.scaler;
  return {
    policy: own.policy,
    observation: {
      ...{ nodes: offer.nodes, waiting: [], daemons, ...share },
      unreconciled: countUnreconciled(owners, present, own, rivals),
      // The pods have been divided already, so none is left to a preferred pool.
      otherPools: rivals.map(({ name, policy }) => ({ name, node: policy.node, preferred: false })),
      placement:
        spec.consolidation && own.indivisible === undefined
          ? placementOf(
              { cluster, owners, podsOn, follows },
              own.members.flatMap(({ node }) => node ?? []),
              spec,
            )
          : undefined,
    },
  };
}

// Divides the waiting pods between pools, so that each is bought for once, and where it costs least.
import type { Plain } from '@tideline/contracts';
import type { NodeCheckpoint, NodePolicy, PoolNode, WaitingPods } from '@tideline/contracts/nodes';
import { ANY_SHAPE, emptyNodeOf, misfit, type EmptyNode, type Shape } from './fit.ts';
import { emptyNodesNeeded, largestFirst, startPacking, type Occupied, type Packing } from './packing.ts';
import { isIdle, timeOf } from './pool.ts';
import { settingsOf } from './question.ts';
import { SETTLE_MS } from './target.ts';

type Group = Plain<WaitingPods>;

/** What one pool has, and may get. */
export interface PoolOffer {
  name: string;
  priority: number;
  price: number | undefined;
  policy: Plain<NodePolicy>;
  /** With the nodes that have been asked for. */
  size: number;
  providerMax: number | undefined;
  nodes: Plain<PoolNode>[];
  /** Why it cannot grow now, such as `paused`. */
  unavailable: string | undefined;
  checkpoint: Plain<NodeCheckpoint> | undefined;
}

export interface Share {
  waiting: Group[];
  /** Why it is this pool that grows, if another could have. */
  chosenBecause?: string | undefined;
}

interface Bidder extends Share {
  offer: PoolOffer;
  /** Whether the size of its nodes is known. */
  sized: boolean;
  node: EmptyNode;
  packing: Packing;
  /** How many nodes it may add. */
  room: number;
  counts: Map<Group, number>;
}

/** A group's pods that no pool has taken yet. */
interface Batch {
  group: Group;
  shape: Shape;
  count: number;
}

/** `podsPerNode` as a resource, so that one packing keeps to it too. */
const SLOTS = '#slots';

function occupiedOf(offer: PoolOffer, node: EmptyNode, isTrusted: (machine: Plain<PoolNode>) => boolean): Occupied[] {
  const { allocatable } = node.template;
  const daemons = Object.fromEntries(
    Object.entries(node.free).map(([name, free]) => [name, (allocatable[name] ?? 0) - free]),
  );
  const empty = { requested: daemons, repels: [], matches: [] };
  const open = offer.nodes.filter(
    (machine) => machine.ready && !machine.cordoned && (isIdle(machine) || isTrusted(machine)),
  );
  const lost = offer.nodes.filter((machine) => machine.ready || machine.error !== undefined || machine.pods > 0);
  const coming = offer.unavailable === undefined ? offer.size - lost.length : offer.nodes.length - lost.length;
  return [
    ...open.map((machine) => ({ ...machine, requested: { ...machine.requested, [SLOTS]: machine.pods } })),
    ...Array.from({ length: Math.max(0, coming) }, () => empty),
  ];
}

function bidderOf(offer: PoolOffer, daemons: Shape[], refused: boolean, nowMs: number): Bidder {
  const { node: template, podsPerNode, maxNodes } = settingsOf(offer.policy);
  const node = emptyNodeOf({ ...template, allocatable: { ...template.allocatable, [SLOTS]: podsPerNode } }, daemons);
  const most = Math.min(maxNodes, offer.providerMax ?? Infinity);
  const room = offer.unavailable === undefined ? Math.max(0, most - offer.size) : 0;
  // If the scheduler finds no place where this packing sees one, only a pool that can add a node is of help.
  const isTrusted = (machine: Plain<PoolNode>): boolean =>
    room > 0 || !refused || nowMs < machine.readyChangedAtMs + SETTLE_MS;
  const packing = startPacking(node, occupiedOf(offer, node, isTrusted));
  const sized = Object.keys(template.allocatable).length > 0;
  return { offer, sized, node: { ...node, sized }, packing, room, counts: new Map(), waiting: [] };
}

function give({ counts }: Bidder, batch: Batch, count: number): void {
  if (count > 0) counts.set(batch.group, (counts.get(batch.group) ?? 0) + count);
  batch.count -= count;
}

function fill(bidder: Bidder, batches: Batch[], buying: boolean): void {
  const { packing, room, node } = bidder;
  for (const batch of largestFirst(batches, node.free)) {
    if (batch.count > 0) give(bidder, batch, batch.count - packing.place(batch, buying ? room - packing.added() : 0));
  }
}

const CRITERIA = ['priority', 'price', 'waste', 'waste', 'waste'];
const DEVICE = /\//;

/** Lower is better. The pods are the same for every pool, so what a pool offers in all measures its waste. */
function scoreOf({ offer, node }: Bidder, batches: Batch[], weighWaste: boolean): number[] {
  const nodes = emptyNodesNeeded(batches, [], node);
  const { cpu = 0, memory = 0, ...others } = node.template.allocatable;
  const devices = Object.entries(others).reduce((sum, [name, amount]) => sum + (DEVICE.test(name) ? amount : 0), 0);
  const waste = [devices, cpu, memory].map((amount) => (weighWaste ? nodes * amount : 0));
  return [-offer.priority, offer.price === undefined ? Infinity : nodes * offer.price, ...waste];
}

/** The best first, each with what puts it ahead of the next. Ties keep their order. */
function rank(bidders: Bidder[], batches: Batch[]): { bidder: Bidder; ahead: string }[] {
  const weighWaste = bidders.every(({ sized }) => sized);
  const differs = (a: number[], b: number[] = []): number => a.findIndex((value, at) => value !== b[at]);
  const scored = bidders
    .map((bidder) => ({ bidder, score: scoreOf(bidder, batches, weighWaste) }))
    .sort(({ score: a }, { score: b }) => (differs(a, b) < 0 ? 0 : (a[differs(a, b)] ?? 0) - (b[differs(a, b)] ?? 0)));
  return scored.map(({ bidder, score }, at) => ({
    bidder,
    ahead: CRITERIA[differs(score, scored[at + 1]?.score)] ?? 'name',
  }));
}

function buy(bidders: Bidder[], batches: Batch[]): void {
  const left = (): Batch[] => batches.filter(({ count }) => count > 0);
  if (left().length === 0) return;
  const ranked = rank(bidders, left());
  const passed: string[] = [];
  for (const { bidder, ahead } of ranked) {
    const before = bidder.packing.added();
    fill(bidder, left(), true);
    if (bidder.packing.added() > before && ranked.length > 1) {
      bidder.chosenBecause ??= passed.length > 0 ? passed.slice(0, 3).join(' and ') : `this pool is first by ${ahead}`;
    }
    passed.push(`${bidder.offer.name} is ${bidder.offer.unavailable ?? 'full'}`);
  }
  // What no pool can take is the first choice's to report.
  for (const batch of left()) if (ranked[0]) give(ranked[0].bidder, batch, batch.count);
}

/** The pool that has to see all of a group: to name it, to retry it, or to call a move off for it. */
function keeperOf(group: Group, able: Bidder[]): Bidder | undefined {
  const stalledIt = able.find(({ offer }) => timeOf(offer.checkpoint?.stalled ?? {}, group.id) !== undefined);
  if (stalledIt ?? group.obstacle !== undefined) return stalledIt ?? able[0];
  return group.refused > 0 ? able.find(({ offer }) => offer.nodes.some(({ draining }) => draining)) : undefined;
}

function shareOf({ counts, waiting, chosenBecause }: Bidder): Share {
  const taken = [...counts].map(([group, count]) => ({ ...group, count, refused: Math.min(group.refused, count) }));
  return { waiting: [...waiting, ...taken].sort((a, b) => (a.id < b.id ? -1 : 1)), chosenBecause };
}

/**
 * Pods with the fewest pools to choose from go first. They take the room that is paid for, on nodes that are there or
 * on their way, and the rest buy from the best pool until it is full.
 */
export function sharePods(groups: Group[], offers: PoolOffer[], daemons: Shape[], nowMs: number): Map<string, Share> {
  if (offers.length === 1) return new Map(offers.map(({ name }) => [name, { waiting: groups }]));
  const refused = groups.some((group) => group.refused > 0);
  const bidders = offers
    .toSorted((a, b) => b.priority - a.priority || (a.name < b.name ? -1 : 1))
    .map((offer) => bidderOf(offer, daemons, refused, nowMs));
  const classes = new Map<string, { able: Bidder[]; batches: Batch[] }>();
  for (const group of groups) {
    const shape = group.shape ?? ANY_SHAPE;
    const willing = bidders.filter(({ offer }) => !group.ignoredBy.includes(offer.name));
    const able = willing.filter(({ node }) => !misfit(shape, node));
    // Each pool says for itself why it could not hold a pod.
    const keepers = able.length > 0 ? [keeperOf(group, able) ?? []].flat() : willing;
    for (const { waiting } of keepers) waiting.push(group);
    if (keepers.length > 0 || able.length === 0) continue;
    const key = able.map(({ offer }) => offer.name).join('/');
    const batch = { group, shape: { ...shape, requests: { ...shape.requests, [SLOTS]: 1 } }, count: group.count };
    const entry = classes.get(key) ?? { able, batches: [] };
    entry.batches.push(batch);
    classes.set(key, entry);
  }
  const isMoving = ({ offer }: Bidder): number => Number(offer.checkpoint?.consolidation?.move !== undefined);
  for (const { able, batches } of [...classes.values()].sort((a, b) => a.able.length - b.able.length)) {
    for (const bidder of able.toSorted((a, b) => isMoving(b) - isMoving(a))) fill(bidder, batches, false);
    buy(able, batches);
  }
  return new Map(bidders.map((bidder) => [bidder.offer.name, shareOf(bidder)]));
}

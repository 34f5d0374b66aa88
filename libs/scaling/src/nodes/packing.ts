import { ROUNDING, type Amounts, type EmptyNode, type Shape } from './fit.ts';

export interface Pods {
  shape: Shape;
  count: number;
}

/** A node that already has work on it. */
export interface Occupied {
  requested: Amounts;
  repels: string[];
  matches: string[];
}

/** `count` equal pods, or `count` equal nodes. Whole runs are packed at once, so counts cost no time. */
interface Run {
  count: number;
  /** What each pod needs or each node has free, in the order of the pool's resource names. */
  amounts: number[];
  repels: string[];
  matches: string[];
}

/** Neighbouring runs of nodes, which a pod skips together when none of them has enough of some resource. */
interface Block {
  runs: Run[];
  most: number[];
}

const RUNS_PER_BLOCK = 32;

function clash(a: Run, b: Run): boolean {
  return a.repels.some((term) => b.matches.includes(term)) || b.repels.some((term) => a.matches.includes(term));
}

function room(node: number[], pod: number[]): number {
  let most = Infinity;
  for (let index = 0; index < pod.length; index++) {
    const amount = pod[index] ?? 0;
    if (amount > 0) most = Math.min(most, Math.floor((node[index] ?? 0) / amount + ROUNDING));
  }
  return Math.max(0, most);
}

function loaded(node: Run, pod: Run, each: number, count: number): Run {
  return {
    count,
    amounts: node.amounts.map((free, index) => free - each * (pod.amounts[index] ?? 0)),
    repels: pod.repels.length > 0 ? [...node.repels, ...pod.repels] : node.repels,
    matches: pod.matches.length > 0 ? [...node.matches, ...pod.matches] : node.matches,
  };
}

/** Moves as many of the pods as fit onto the nodes, lowering both counts, and returns the nodes that took some. */
function fill(nodes: Run, pods: Run): Run[] {
  const fitting = room(nodes.amounts, pods.amounts);
  if (fitting === 0 || clash(nodes, pods)) return [];
  const each = Math.min(fitting, clash(pods, pods) ? 1 : pods.count);
  const whole = Math.min(nodes.count, Math.floor(pods.count / each));
  const filled = whole > 0 ? [loaded(nodes, pods, each, whole)] : [];
  nodes.count -= whole;
  pods.count -= whole * each;
  if (pods.count > 0 && nodes.count > 0) {
    filled.push(loaded(nodes, pods, pods.count, 1));
    nodes.count -= 1;
    pods.count = 0;
  }
  return filled;
}

function blockOf(runs: Run[]): Block {
  const most = (runs[0]?.amounts ?? []).map((_, at) =>
    runs.reduce((max, run) => Math.max(max, run.amounts[at] ?? 0), 0),
  );
  return { runs, most };
}

function append(blocks: Block[], runs: Run[]): void {
  for (const run of runs) {
    const last = (blocks.at(-1)?.runs.length ?? Infinity) < RUNS_PER_BLOCK ? blocks.pop() : undefined;
    blocks.push(blockOf([...(last?.runs ?? []), run]));
  }
}

function fillBlock(block: Block, pods: Run): Block {
  const before = pods.count;
  const runs: Run[] = [];
  for (const nodes of block.runs) {
    if (pods.count > 0) runs.push(...fill(nodes, pods));
    if (nodes.count > 0) runs.push(nodes);
  }
  return pods.count === before ? block : blockOf(runs);
}

/** A pool's nodes, which are filled first fit. */
export interface Packing {
  /** Puts pods where there is room, and then on up to `mostNew` new nodes. Returns how many found no place. */
  place(pods: Pods, mostNew: number): number;
  /** The new nodes so far. */
  added(): number;
}

export function startPacking(node: EmptyNode, occupied: Occupied[]): Packing {
  const names = Object.keys(node.free);
  const blocks: Block[] = [];
  let added = 0;
  append(
    blocks,
    occupied.map(({ requested, repels, matches }) => {
      const amounts = names.map((name) => (node.template.allocatable[name] ?? 0) - (requested[name] ?? 0));
      return { count: 1, amounts, repels, matches };
    }),
  );

  function place({ shape: { requests, repels, matches }, count }: Pods, mostNew: number): number {
    const pods: Run = { count, amounts: names.map((name) => requests[name] ?? 0), repels, matches };
    for (const [index, block] of blocks.entries()) {
      if (pods.count === 0) break;
      if (room(block.most, pods.amounts) > 0) blocks[index] = fillBlock(block, pods);
    }
    const supply = Math.min(mostNew, pods.count);
    if (supply <= 0) return pods.count;
    const empty: Run = { count: supply, amounts: Object.values(node.free), repels: [], matches: [] };
    append(blocks, fill(empty, pods));
    added += supply - empty.count;
    return pods.count;
  }

  return { place, added: () => added };
}

/** By the largest share of an empty node that a pod takes of any resource. Ties keep their order. */
export function largestFirst<Group extends { shape: Shape }>(groups: Group[], free: Amounts): Group[] {
  const offered = Object.entries(free).filter(([, amount]) => amount > 0);
  const shareOf = ({ shape }: Group): number =>
    offered.reduce((most, [name, amount]) => Math.max(most, (shape.requests[name] ?? 0) / amount), 0);
  return groups
    .map((group) => ({ group, share: shareOf(group) }))
    .sort((a, b) => b.share - a.share)
    .map(({ group }) => group);
}

/** Joins the groups that pack alike, and puts them in an order that does not depend on how they were listed. */
function merged(groups: Pods[], names: string[]): Pods[] {
  const alike = new Map<string, Pods>();
  for (const { shape, count } of groups) {
    const key = JSON.stringify([names.map((name) => shape.requests[name] ?? 0), shape.repels, shape.matches]);
    alike.set(key, { shape, count: count + (alike.get(key)?.count ?? 0) });
  }
  return [...alike].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, pods]) => pods);
}

/**
 * How many empty nodes the pods need once the room on the occupied ones is used: first fit, largest pod first.
 * Each shape must fit an empty node.
 */
export function emptyNodesNeeded(groups: Pods[], occupied: Occupied[], node: EmptyNode): number {
  if (groups.length === 0) return 0;
  const packing = startPacking(node, occupied);
  for (const pods of largestFirst(merged(groups, Object.keys(node.free)), node.free)) packing.place(pods, Infinity);
  return packing.added();
}

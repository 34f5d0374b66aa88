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

// Bounds the search for each shape, which keeps the time linear when thousands of nodes are partly full.
const MAX_OPEN_RUNS = 1024;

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
  const filled = [loaded(nodes, pods, each, whole)];
  nodes.count -= whole;
  pods.count -= whole * each;
  if (pods.count > 0 && nodes.count > 0) {
    filled.push(loaded(nodes, pods, pods.count, 1));
    nodes.count -= 1;
    pods.count = 0;
  }
  return filled;
}

function largestFirst(groups: Pods[], empty: Amounts): Run[] {
  const runs = new Map<string, Run & { share: number; key: string }>();
  for (const { shape, count } of groups) {
    const amounts = Object.keys(empty).map((name) => shape.requests[name] ?? 0);
    const key = JSON.stringify([amounts, shape.repels, shape.matches]);
    const shares = Object.entries(empty).map(([name, free]) => (free > 0 ? (shape.requests[name] ?? 0) / free : 0));
    const before = runs.get(key)?.count ?? 0;
    const { repels, matches } = shape;
    runs.set(key, { key, amounts, repels, matches, count: before + count, share: Math.max(...shares) });
  }
  return [...runs.values()].sort((a, b) => b.share - a.share || (a.key < b.key ? -1 : 1));
}

/**
 * How many empty nodes the pods need once the room on the occupied ones is used: first fit, largest pod first.
 * Each shape must fit an empty node.
 */
export function emptyNodesNeeded(groups: Pods[], occupied: Occupied[], node: EmptyNode): number {
  const names = Object.keys(node.free);
  const runs = largestFirst(groups, node.free);
  const smallest = names.map((_, at) => runs.reduce((least, run) => Math.min(least, run.amounts[at] ?? 0), Infinity));
  const hasRoom = (run: Run): boolean => run.count > 0 && room(run.amounts, smallest) > 0;
  const supply = Number.MAX_SAFE_INTEGER;
  const empty: Run = { count: supply, amounts: Object.values(node.free), repels: [], matches: [] };
  let open = occupied
    .map(({ requested, repels, matches }) => {
      const amounts = names.map((name) => (node.template.allocatable[name] ?? 0) - (requested[name] ?? 0));
      return { count: 1, amounts, repels, matches };
    })
    .filter(hasRoom);

  for (const pods of runs) {
    const next: Run[] = [];
    for (const nodes of open) {
      if (pods.count > 0) next.push(...fill(nodes, pods).filter(hasRoom));
      if (nodes.count > 0) next.push(nodes);
    }
    if (pods.count > 0) next.push(...fill(empty, pods).filter(hasRoom));
    open = next.slice(-MAX_OPEN_RUNS);
  }
  return supply - empty.count;
}

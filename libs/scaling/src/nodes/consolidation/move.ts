// Empties one node by eviction, a pod at a time, and looks at the whole pool again before each.
import type { Plain } from '@tideline/contracts';
import { NodeActionType, type NodeMove } from '@tideline/contracts/nodes';
import type { Machine } from '../pool.ts';
import { act, PACE_MS, paced, wait, type Step } from '../step.ts';
import { counted } from '../wording.ts';
import { headroomObjection, isUsable, pinOf } from './candidates.ts';
import { evictionsAfter, limitOf, moratoriumOf, type Context, type Memory } from './limits.ts';
import { createScheduler, moversOf, type Group, type Scheduler } from './scheduler.ts';

/** How long the watches get to show a step. */
const WATCH_LAG_MS = 10_000;
/** How long pods may be without a node after a step, although the scheduler has not refused them. */
const PENDING_MS = 60_000;
/** How long a move may wait for a replacement, a budget or a busy pod. */
const STUCK_MS = 600_000;
const BETWEEN_PODS_MS = 200;

type Move = Plain<NodeMove>;

/** Why the node's pods would not all get places on the nodes that are to stay, as things are now. */
export function misfitOf(context: Context, scheduler: Scheduler, name: string, pods: Group[]): string | undefined {
  const source = scheduler.sites.get(name);
  const staying = context.observation.nodes
    .filter((node) => isUsable(node) && !node.steered && node.name !== name)
    .flatMap((node) => scheduler.sites.get(node.name) ?? []);
  const objection = (): string | undefined => headroomObjection(context, staying);
  // A pod that has been replaced needs no place of its own.
  const unplaced = pods.filter((pod) => !pod.replaced);
  return source && scheduler.empty(source, { pods: unplaced, destinations: [staying], objection });
}

function stepOf(context: Context, node: Machine, change: Partial<Memory> & { move: Move }, message: string): Step {
  const { pod, replacing } = change.move;
  const { size } = context.observation;
  const move = pod ? { pod, replace: replacing } : undefined;
  const code = pod ? (replacing ? 'Replace' : 'Evict') : 'Consolidate';
  const step = act(context, { type: NodeActionType.MOVE, to: size, machines: [node], move }, code, message);
  return { ...step, remember: { consolidation: { ...context.saved, ...change } } };
}

export function startMove(context: Context, node: Machine, why: string): Step {
  const move = { node: node.name, steppedAtMs: context.nowMs, pod: '', replacing: false };
  return paced(context, stepOf(context, node, { move }, `Emptying ${node.name}: ${why}`));
}

function movePod(context: Context, node: Machine, pod: string, group: Group): Step {
  const replacing = group.replaceFirst && !group.replaced;
  const move = { node: node.name, steppedAtMs: context.nowMs, pod, replacing };
  const step = replacing
    ? stepOf(context, node, { move }, `Starting a replacement for ${pod}, to empty ${node.name}`)
    : stepOf(context, node, { move, ...evictionsAfter(context, group) }, `Evicting ${pod}, to empty ${node.name}`);
  if (step.action?.move) step.action.move.busyAnnotation = group.busyAnnotation;
  return step;
}

function callOff(context: Context, node: Machine, why: string): Step {
  const { saved, nowMs, observation } = context;
  const change = { type: NodeActionType.UNCORDON, to: observation.size, machines: [node] };
  const calledOffAtMs = { ...saved.calledOffAtMs, [node.name]: nowMs };
  return {
    ...act(context, change, 'MoveCalledOff', `Keeping ${node.name} after all: ${why}`),
    remember: { consolidation: { ...saved, move: undefined, calledOffAtMs } },
  };
}

function wantedBack(context: Context, { steppedAtMs }: Move): string | undefined {
  const { demand, observation, target, least } = context;
  const refused = demand.waiting.find((group) => group.refused > 0);
  if (refused) return `the scheduler has no other place for ${refused.examples[0] ?? 'a pod'}`;
  const pending = demand.waiting.find(
    ({ oldestAtMs }) => oldestAtMs !== undefined && context.reached(Math.max(oldestAtMs, steppedAtMs) + PENDING_MS),
  );
  if (pending) return `${pending.examples[0] ?? 'a pod'} stays pending`;
  return target > observation.size || least >= observation.size ? 'the pool needs it' : undefined;
}

/** Whether the watches have yet to show what the last step did to its pod. */
function isUnseen({ reached }: Context, move: Move, pod: Group | undefined): boolean {
  const shown = !pod || pod.terminating || (move.replacing && pod.replaced);
  return !shown && !reached(move.steppedAtMs + WATCH_LAG_MS);
}

function firstFree(movers: Group[]): Group | undefined {
  // One workload at a time runs a pod too many.
  const replaced = movers.filter((pod) => pod.replaced);
  return (replaced.length > 0 ? replaced : movers).find((pod) => pod.delay === undefined);
}

/** The next pod's step, a reason to call the move off, or undefined to wait. */
function nextPod(context: Context, node: Machine, move: Move): Step | string | undefined {
  const scheduler = createScheduler(context.placement);
  const site = scheduler.sites.get(node.name);
  if (!site || isUnseen(context, move, site.pods[site.podNames.indexOf(move.pod)])) return undefined;
  const movers = moversOf(site);
  const refusal = pinOf(node, movers) ?? moratoriumOf(context) ?? limitOf(context, movers);
  if (refusal !== undefined) return refusal;
  const next = firstFree(movers);
  const name = next && site.podNames[site.pods.indexOf(next)];
  if (!next || name === undefined) return undefined;
  const order = [next, ...movers.toSpliced(movers.indexOf(next), 1)];
  return misfitOf(context, scheduler, node.name, order) ?? movePod(context, node, name, next);
}

/** What the pods that are left on the node wait for. */
function remaining({ placement: { hosts, groups } }: Context, node: Machine): { count: number; why: string } {
  const pods = hosts.find(({ name }) => name === node.name)?.pods.flatMap((index) => groups[index] ?? []) ?? [];
  const movers = pods.filter((pod) => !pod.follows && !pod.terminating);
  const delayed = movers.find((pod) => pod.delay !== undefined);
  const why = delayed
    ? `a pod of ${delayed.workload} ${delayed.delay ?? ''}`
    : `${counted(movers.length, 'pod')} to go`;
  return { count: movers.length, why };
}

function goOn(context: Context, node: Machine, move: Move, why: string): Step {
  if (context.reached(move.steppedAtMs + STUCK_MS)) return callOff(context, node, why);
  const ready = !context.observation.stale && context.demand.waiting.length === 0;
  const next = node.keep ? 'it, or a pod on it, is marked as not to be removed' : ready && nextPod(context, node, move);
  if (typeof next === 'string') return callOff(context, node, next);
  if (!next) return wait('Moving', `Emptying ${node.name}: ${why}`);
  return paced(context, next, move.pod ? BETWEEN_PODS_MS : PACE_MS);
}

/** Undefined once the move is over. An emptied node is then removed like any idle one. */
export function continueMove(context: Context, move: Move): Step | undefined {
  const node = context.observation.nodes.find(({ name }) => name === move.node);
  if (!node?.ready) return undefined;
  const waiting = wait('Moving', `Emptying ${node.name}`);
  if (!node.draining) return context.reached(move.steppedAtMs + WATCH_LAG_MS) ? undefined : waiting;
  const wanted = wantedBack(context, move);
  if (wanted !== undefined) return callOff(context, node, wanted);
  const { count, why } = remaining(context, node);
  if (count > 0) return goOn(context, node, move, why);
  return node.finishing > 0 || context.demand.waiting.length > 0 ? waiting : undefined;
}

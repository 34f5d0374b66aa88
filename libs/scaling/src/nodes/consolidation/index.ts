// Frees thinly used nodes: first by steering scale-downs to them, and then by moving what is left.
import type { Plain } from '@tideline/contracts';
import { NodeActionType, type PinnedNode } from '@tideline/contracts/nodes';
import { percent, span } from '../../basics/wording.ts';
import { clocksOf, isIdle, timeOf, type Machine } from '../pool.ts';
import { reversalBackoffEndMs } from '../reversals.ts';
import { act, namesOf, paced, wait, type Plan, type Step } from '../step.ts';
import { findCandidates, type Candidate } from './candidates.ts';
import { cooldownOf, limitOf, moratoriumOf, retryMsOf, rulesOf, type Context, type Memory } from './limits.ts';
import { continueMove, misfitOf, startMove } from './move.ts';
import { createScheduler } from './scheduler.ts';

export { regretOf } from './limits.ts';

const MAX_PINNED = 10;
const BLANK: Memory = { thinAtMs: {}, evictions: [], evicted: 0, calledOffAtMs: {} };

export interface Consolidation {
  /** With its clocks brought up to date. */
  checkpoint: Memory | undefined;
  /** Comes before a purchase, since the node that it gives back may be all that is needed. */
  callOff?: Step | undefined;
  step?: Step | undefined;
  pinned: Plain<PinnedNode>[];
  /** For NodeState, without and with a steering step. */
  unmarked: { before: Record<string, number>; after: Record<string, number> };
}

function unsteer(plan: Plan, machines: Machine[]): Step | undefined {
  if (machines.length === 0) return undefined;
  const change = { type: NodeActionType.UNCORDON, to: plan.observation.size, machines };
  return paced(plan, act(plan, change, 'Unsteer', `No longer steering pods away from ${namesOf(machines)}`));
}

// A pod that refuses its mark is tried again only when the count changes.
function unmarkedOf({ placement, memory }: Context, going: Machine[]): Consolidation['unmarked'] {
  const names = new Set(going.map(({ name }) => name));
  const hosts = placement.hosts.filter(({ name, unmarked }) => names.has(name) && unmarked > 0);
  const counts = hosts.map(({ name, unmarked }): [string, number] => [name, unmarked]);
  const tried = counts.filter(([name, count]) => timeOf(memory.unmarked, name) === count);
  return { before: Object.fromEntries(tried), after: Object.fromEntries(counts) };
}

function steer(context: Context, going: Machine[], { before, after }: Consolidation['unmarked']): Step | undefined {
  const machines = going.filter(({ name, steered }) => !steered || timeOf(after, name) !== timeOf(before, name));
  if (machines.length === 0) return undefined;
  const change = { type: NodeActionType.STEER, to: context.observation.size, machines };
  const fresh = machines.filter(({ steered }) => !steered);
  const [code, message] =
    fresh.length > 0
      ? ['Steer', `Steering pods away from ${namesOf(fresh)}, which the pool can do without`]
      : ['MarkPods', `Marking the new pods on ${namesOf(machines)} to go first`];
  return paced(context, act(context, change, code, message));
}

/** Why a thin node's pods are not moved, once its hold is over. */
function obstacleTo(context: Context, { node, movers, problem, tight }: Candidate): string | undefined {
  if (problem !== undefined) return problem;
  if (tight) return `the other nodes would not keep ${percent(context.rules.slack)} free`;
  if (node.keep) return 'a pod on it is marked as not to be disrupted yet';
  const delayed = movers.find((pod) => pod.delay !== undefined);
  if (delayed) return `a pod of ${delayed.workload} ${delayed.delay ?? ''}`;
  return moratoriumOf(context) ?? cooldownOf(context, node.name) ?? limitOf(context, movers);
}

function nextMove(context: Context, free: Candidate[], pinned: Plain<PinnedNode>[]): Step | undefined {
  const { threshold, holdMs } = context.rules;
  const dueAtMs = ({ node }: Candidate): number => (timeOf(context.saved.thinAtMs, node.name) ?? Infinity) + holdMs;
  for (const { node, movers } of free.filter((candidate) => context.reached(dueAtMs(candidate)))) {
    const reason = misfitOf(context, createScheduler(context.placement), node.name, movers);
    if (reason === undefined)
      return startMove(context, node, `it has been under ${percent(threshold)} used for ${span(holdMs)}`);
    pinned.push({ node: node.name, reason });
  }
  const [first] = free
    .filter((candidate) => dueAtMs(candidate) > context.nowMs)
    .sort((a, b) => dueAtMs(a) - dueAtMs(b));
  if (!first || dueAtMs(first) === Infinity) return undefined;
  return wait(
    'ConsolidationHold',
    `Emptying ${first.node.name} once it has been thinly used for ${span(holdMs)}`,
    dueAtMs(first),
  );
}

/** Whether the pool is at rest, so that what is free now will stay free. */
function isSettled(context: Context): boolean {
  const { observation, demand, arrivals, target } = context;
  const growing = demand.waiting.length > 0 || arrivals.joining > 0 || target > observation.size;
  return !observation.stale && !growing && reversalBackoffEndMs(context, false) === undefined;
}

function advance({ saved, rules, observation, nowMs }: Context, thin: Candidate[], moving: Step | undefined): Memory {
  const names = thin.filter(({ problem, tight }) => problem === undefined && !tight).map(({ node }) => node.name);
  const recent = Object.entries(saved.calledOffAtMs).filter(([, atMs]) => nowMs - atMs < retryMsOf(rules));
  return {
    ...saved,
    ...(saved.move && !moving && { move: undefined, movedAtMs: nowMs }),
    thinAtMs: clocksOf(names, saved.thinAtMs, observation.stale ? undefined : nowMs),
    calledOffAtMs: Object.fromEntries(recent),
  };
}

function consolidateWith(given: Context): Consolidation {
  const candidates = findCandidates(given);
  const thin = candidates.filter(({ node, utilization }) => utilization < given.rules.threshold && !isIdle(node));
  const { move } = given.saved;
  const moving = move && continueMove(given, move);
  const context = { ...given, saved: advance(given, thin, moving) };
  const going = candidates.filter(({ problem }) => problem === undefined).map(({ node }) => node);
  const obstacles = thin.map((candidate) => ({ candidate, reason: obstacleTo(context, candidate) }));
  const pinned = obstacles.flatMap(({ candidate, reason }) => (reason ? [{ node: candidate.node.name, reason }] : []));
  const unmarked = unmarkedOf(context, going);
  const result = (step: Step | undefined): Consolidation => ({
    checkpoint: context.saved,
    [step?.reason.code === 'MoveCalledOff' ? 'callOff' : 'step']: step,
    pinned: pinned.sort((a, b) => (a.node < b.node ? -1 : 1)).slice(0, MAX_PINNED),
    unmarked,
  });
  if (moving?.action || !isSettled(context)) return result(moving);

  const staying = context.observation.nodes.filter((node) => node.steered && !node.draining && !going.includes(node));
  const steering = unsteer(context, staying) ?? steer(context, going, unmarked);
  if (steering?.action || moving) return result(steering?.action ? steering : moving);
  const free = obstacles.filter(({ reason }) => reason === undefined).map(({ candidate }) => candidate);
  return result(steering ?? nextMove(context, free, pinned));
}

export function consolidate(plan: Plan): Consolidation {
  const { settings, observation, checkpoint } = plan;
  const { placement } = observation;
  if (settings.consolidation && placement) {
    const saved = checkpoint.consolidation ?? BLANK;
    const evicted = Map.groupBy(saved.evictions, ({ workload }) => workload);
    return consolidateWith({ ...plan, placement, rules: rulesOf(settings.consolidation), saved, evicted });
  }
  const steered = observation.nodes.filter((node) => node.steered && !node.draining);
  return { checkpoint: undefined, step: unsteer(plan, steered), pinned: [], unmarked: { before: {}, after: {} } };
}

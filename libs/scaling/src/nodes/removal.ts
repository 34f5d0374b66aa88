import { NodeActionType } from '@tideline/contracts/nodes';
import { span } from '../basics/wording.ts';
import { isRemovable, timeOf, withFailure, type Machine } from './pool.ts';
import { act, namesOf, PACE_MS, paced, wait, type Plan, type Step } from './step.ts';
import { counted } from './wording.ts';

/** For load balancers to see that a cordoned node is going. */
const DEREGISTER_MS = 5000;

/** Until when a pod that is still without a node keeps every node in place. */
function heldForPodUntilMs(plan: Plan): number | undefined {
  if (plan.observation.size > plan.most) return undefined;
  const untilMs = plan.demand.waiting.reduce(
    (latest, group) => Math.max(latest, (group.newestAtMs ?? -Infinity) + plan.settings.holdMs),
    plan.trialEndsAtMs ?? -Infinity,
  );
  return plan.reached(untilMs) ? undefined : untilMs;
}

/** The nodes that are cordoned for removal. One whose pods are being moved is the move's to deal with. */
function drainingIn({ observation, checkpoint }: Plan): Machine[] {
  return observation.nodes.filter((node) => node.draining && node.name !== checkpoint.consolidation?.move?.node);
}

/** Calls off the removal of nodes that are wanted after all. */
export function uncordon(plan: Plan): Step | undefined {
  const { size } = plan.observation;
  const draining = drainingIn(plan);
  if (draining.length === 0) return undefined;
  // Each new pod is pending for a moment, which is no reason to waste the evictions that emptied a node.
  const patient = plan.settings.consolidation && plan.demand.waiting.every((group) => group.refused === 0);
  const surplus = patient || heldForPodUntilMs(plan) === undefined ? Math.max(0, size - plan.target) : 0;
  // A node that is not Ready is of no use to new work, so demand does not save it.
  const going = new Set(draining.filter((node) => node.ready && isRemovable(node)).slice(0, surplus));
  const machines = draining.filter((node) => (node.ready ? !going.has(node) : !isRemovable(node)));
  if (machines.length === 0) return undefined;
  const change = { type: NodeActionType.UNCORDON, to: size, machines };
  return act(plan, change, 'RemovalCancelled', `Keeping ${namesOf(machines)} after all`);
}

/** The next step of a removal. Load balancers get their time after the cordon. */
function push(plan: Plan, step: Step, machines: Machine[]): Step {
  const cordonedAtMs = machines.reduce((latest, node) => Math.max(latest, node.drainingAtMs ?? -Infinity), -Infinity);
  const due = plan.reached(cordonedAtMs + Math.min(DEREGISTER_MS, plan.settings.holdMs));
  return due ? paced(plan, step) : { reason: step.reason };
}

/** Gives up on nodes that did not join, so that others can be asked for. */
export function abandon(plan: Plan): Step | undefined {
  const { size, providerMin = 0, providerFailure } = plan.observation;
  // A provider refuses to go below its own minimum.
  const most = Math.max(0, size - providerMin);
  const unfilled = Math.min(most, plan.arrivals.unfilled);
  const machines = plan.arrivals.failed.filter(isRemovable).slice(0, most - unfilled);
  const count = machines.length + unfilled;
  if (count === 0) return undefined;
  const error = machines.find((machine) => machine.error !== undefined)?.error ?? providerFailure;
  const cause = `${counted(count, 'node')} ${error ? `could not be made: ${error}` : 'did not become Ready in time'}`;
  const change = { type: NodeActionType.RELEASE, to: size - count, machines };
  const step = act(plan, change, 'JoinFailed', `${cause}; giving up on ${namesOf(machines) || 'the request'}`);
  // A registered node takes several steps to remove, and only the first is a new failure.
  const isNew = unfilled > 0 || machines.some((machine) => !machine.draining);
  return paced(
    plan,
    isNew ? { ...step, remember: { backoff: withFailure(plan.checkpoint, plan.nowMs, cause) } } : step,
  );
}

function kept(machines: Machine[]): Step {
  return wait('Protected', `Marked as not to be removed: ${namesOf(machines)}`);
}

export function teardown(plan: Plan): Step {
  const { nodes, size } = plan.observation;
  const atMs = (plan.checkpoint.idleAtMs ?? plan.nowMs) + plan.settings.holdMs;
  if (size <= plan.most && !plan.reached(atMs))
    return wait('Hold', `Idle; tearing down after the hold of ${span(plan.settings.holdMs)}`, atMs);
  const staying = nodes.filter((node) => !isRemovable(node));
  if (staying.length >= size) return kept(staying);
  const machines = nodes.filter(isRemovable).slice(0, size - staying.length);
  const change = { type: NodeActionType.TEARDOWN, to: staying.length, machines };
  const message = `Idle for the hold; removing ${counted(size - staying.length, 'node')}`;
  return push(plan, act(plan, change, 'Teardown', message), machines);
}

function releaseOf(plan: Plan, machines: Machine[]): Step {
  const change = { type: NodeActionType.RELEASE, to: plan.observation.size - machines.length, machines };
  return act(plan, change, 'Release', `Releasing idle ${namesOf(machines)}`);
}

/** Consolidation has found a place for the add-on pods of a node that it steers. */
function isSpare({ settings, observation, most }: Plan, node: Machine): boolean {
  return !settings.consolidation || node.addOns === 0 || node.steered === true || observation.size > most;
}

function releaseNext(plan: Plan): Step {
  const { observation, checkpoint, nowMs } = plan;
  const idle = observation.nodes.filter(
    (node) =>
      node.ready && !node.draining && timeOf(checkpoint.nodeIdleAtMs, node.name) !== undefined && isSpare(plan, node),
  );
  const candidates = idle.filter(isRemovable);
  if (candidates.length === 0)
    return idle.length > 0 ? kept(idle) : wait('NoIdleNode', 'No node is idle, so none is released');
  const holdMs = observation.size > plan.most ? 0 : plan.settings.holdMs;
  const dueAtMs = (node: Machine): number => (timeOf(checkpoint.nodeIdleAtMs, node.name) ?? nowMs) + holdMs;
  const due = candidates
    .filter((node) => plan.reached(dueAtMs(node)))
    .sort((a, b) => a.addOns - b.addOns || b.createdAtMs - a.createdAtMs || (a.name < b.name ? -1 : 1));
  if (due.length === 0) {
    const atMs = candidates.reduce((earliest, node) => Math.min(earliest, dueAtMs(node)), Infinity);
    return wait('Hold', `Releasing a node once it has been idle for ${span(holdMs)}`, atMs);
  }
  // Going one node for each hold feels for the demand's floor. Nodes that were of no use need no such care.
  if (plan.settings.consolidation ?? Object.keys(checkpoint.stalled).length > 0) {
    const surplus = observation.size - plan.target - drainingIn(plan).length;
    return releaseOf(plan, due.slice(0, Math.max(1, surplus)));
  }
  const nodeIdleAtMs = Object.fromEntries(Object.keys(checkpoint.nodeIdleAtMs).map((name) => [name, nowMs]));
  return { ...releaseOf(plan, due.slice(0, 1)), remember: { nodeIdleAtMs } };
}

/** Removes idle nodes. */
export function release(plan: Plan): Step {
  const untilMs = heldForPodUntilMs(plan);
  if (untilMs !== undefined) return wait('PodWaiting', 'Nothing is released while a new pod waits for a node', untilMs);
  const { size, removalFailure } = plan.observation;
  const draining = drainingIn(plan).filter((node) => node.ready);
  if (draining.length === 0) {
    const next = releaseNext(plan);
    return next.action ? paced(plan, next) : next;
  }
  // A node that a budget holds must not hold up the others.
  const mayPass = removalFailure?.code === 'DisruptionBudget' && size - draining.length > plan.target;
  const next =
    mayPass && plan.reached((plan.memory.removingAtMs ?? -Infinity) + PACE_MS) ? releaseNext(plan) : undefined;
  return next?.action ? next : push(plan, releaseOf(plan, draining), draining);
}

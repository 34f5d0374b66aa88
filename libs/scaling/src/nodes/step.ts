import type { Plain } from '@tideline/contracts';
import type { NodeAction, NodeState } from '@tideline/contracts/nodes';
import type { Checkpoint, Machine } from './pool.ts';
import type { Pool, Target } from './target.ts';
import { listed, reason, type Explanation } from './wording.ts';

/** Between the steps of a removal. It also lets a binding that raced the cordon show up. */
export const PACE_MS = 1000;
const MAX_RETRY_MS = 30_000;

/** A pool on its way to a target. */
export interface Plan extends Pool, Target {
  /** What was remembered, beside the checkpoint. */
  memory: Omit<Plain<NodeState>, 'checkpoint'>;
  /** Until when empty nodes must stay, to show whether the waiting pods can use them. */
  trialEndsAtMs: number | undefined;
}

/** What to do now and why, with what that changes in the checkpoint. */
export interface Step {
  reason: Explanation;
  action?: Plain<NodeAction>;
  remember?: Partial<Checkpoint>;
}

export function wait(code: string, message: string, endsAtMs?: number): Step {
  return { reason: reason(code, message, { endsAtMs }) };
}

interface Change {
  type: NodeAction['type'];
  to: number;
  machines?: Machine[];
  move?: Plain<NodeAction>['move'];
}

export function act(pool: Pool, { type, to, machines = [], move }: Change, code: string, message: string): Step {
  const from = pool.observation.size;
  const instances = machines.map((machine) => machine.instance);
  const action = { type, from, to, instances, claimSequence: 0, nodes: [], move };
  return { reason: reason(code, message, { from, to }), action };
}

/** Holds a step back while the last one is recent, or failed recently. */
export function paced(plan: Plan, step: Step, paceMs = PACE_MS): Step {
  const failure = plan.observation.removalFailure;
  if (!failure) return plan.reached((plan.memory.removingAtMs ?? -Infinity) + paceMs) ? step : { reason: step.reason };
  const blocked = wait(failure.code === 'DisruptionBudget' ? failure.code : 'RemovalFailed', failure.message);
  const retryAtMs = failure.failedAtMs + Math.min(MAX_RETRY_MS, PACE_MS * 2 ** failure.attempts);
  return plan.reached(retryAtMs) ? { ...step, reason: { ...step.reason, ...blocked.reason } } : blocked;
}

export function namesOf(machines: Machine[]): string {
  return listed(machines.map((machine) => machine.name || machine.instance));
}

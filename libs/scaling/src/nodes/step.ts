import type { Plain } from '@tideline/contracts';
import type { NodeAction } from '@tideline/contracts/nodes';
import type { Checkpoint, Machine, Pool } from './pool.ts';
import { listed, reason, type Explanation } from './wording.ts';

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
}

export function act(pool: Pool, { type, to, machines = [] }: Change, code: string, message: string): Step {
  const from = pool.observation.size;
  const instances = machines.map((machine) => machine.instance);
  return { reason: reason(code, message, { from, to }), action: { type, from, to, instances, claimSequence: 0 } };
}

export function namesOf(machines: Machine[]): string {
  return listed(machines.map((machine) => machine.name || machine.instance));
}

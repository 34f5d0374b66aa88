import { NodeActionType } from '@tideline/contracts/nodes';
import { backoffEndsAtMs, isRemovable, type Checkpoint } from './pool.ts';
import { reversalBackoffEndMs } from './reversals.ts';
import { act, wait, type Plan, type Step } from './step.ts';
import { counted } from './wording.ts';

/** A workload's pods exist, or have been refused, well within this. A node takes far longer. */
const ADMISSION_MS = 1000;

export function runningBackoffEndMs(plan: Plan, { backoff }: Checkpoint): number | undefined {
  const endsAtMs = backoff && backoffEndsAtMs(backoff, plan.settings);
  return endsAtMs === undefined || plan.reached(endsAtMs) ? undefined : endsAtMs;
}

export function backingOff(plan: Plan): Step | undefined {
  const endsAtMs = runningBackoffEndMs(plan, plan.checkpoint);
  if (endsAtMs !== undefined)
    return wait('BackingOff', `Backing off: ${plan.checkpoint.backoff?.cause ?? ''}`, endsAtMs);
  const retryAtMs = reversalBackoffEndMs(plan, true);
  return retryAtMs === undefined ? undefined : wait('BackingOff', 'Backing off', retryAtMs);
}

function awaitingAdmission(plan: Plan): Step | undefined {
  if (plan.observation.size < plan.least || !plan.demand.waiting.some((group) => group.missing)) return undefined;
  const untilMs = (plan.memory.shortAtMs ?? plan.nowMs) + ADMISSION_MS;
  return plan.reached(untilMs) ? undefined : wait('Admitting', 'Waiting to see whether the pods are admitted', untilMs);
}

export function provision(plan: Plan): Step {
  const { size, chosenBecause } = plan.observation;
  const message = `Asking for ${counted(plan.target - size, 'more node')}${chosenBecause ? `, as ${chosenBecause}` : ''}`;
  const change = { type: NodeActionType.PROVISION, to: plan.target };
  return backingOff(plan) ?? awaitingAdmission(plan) ?? act(plan, change, 'Provision', message);
}

/** At the provider's minimum, a broken node can go only once its replacement has been asked for. */
export function replaceBroken(plan: Plan): Step | undefined {
  const { size, providerMin = 0 } = plan.observation;
  const broken = plan.arrivals.failed.filter(isRemovable).length;
  const to = Math.min(plan.most, size + broken);
  if (size > providerMin || to <= size) return undefined;
  const message = `Asking for ${counted(to - size, 'node')} first, as the provider deletes none at its minimum`;
  return backingOff(plan) ?? act(plan, { type: NodeActionType.PROVISION, to }, 'Provision', message);
}

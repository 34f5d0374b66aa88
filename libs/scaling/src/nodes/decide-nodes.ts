import type { Plain } from '@tideline/contracts';
import { NodeActionType, type NodeAnswer, type NodeQuestion, type NodeState } from '@tideline/contracts/nodes';
import { MAX_INT32 } from '../basics/counts.ts';
import type { Verdict } from '../kind.ts';
import { consolidate, regretOf, type Consolidation } from './consolidation/index.ts';
import { demandOf, totalOf } from './demand.ts';
import { supplyOf, type Checkpoint } from './pool.ts';
import { backingOff, provision, replaceBroken, runningBackoffEndMs } from './provision.ts';
import { readQuestion } from './question.ts';
import { abandon, release, teardown, uncordon } from './removal.ts';
import { findReversal, resizeBy, reversalBackoffEndMs, reversalReason } from './reversals.ts';
import { findStalls } from './stalls.ts';
import { namesOf, wait, type Plan, type Step } from './step.ts';
import { headroomOf, targetOf } from './target.ts';
import { counted, listed, reason, type Explanation } from './wording.ts';

const MAX_UNFIT = 10;

function planOf(question: Plain<NodeQuestion>, nowMs: number): Plan {
  const [settings, seen] = readQuestion(question);
  const { checkpoint: saved, ...before }: Plain<NodeState> = question.state ?? { clocks: [], unmarked: {} };
  const supply = supplyOf(settings, seen, saved, nowMs);
  const { observation } = supply;
  const { demand, remember, clocks, trialEndsAtMs } = findStalls(
    supply,
    demandOf(settings, observation),
    before.clocks,
  );
  const total = totalOf(demand, observation);
  const intent = total > 0 || observation.nodes.some((node) => node.finishing > 0);
  const idleFromMs = saved?.idleAtMs ?? (observation.stale ? undefined : nowMs);
  const checkpoint = {
    ...supply.checkpoint,
    ...remember,
    idleAtMs: intent || seen.size === 0 ? undefined : idleFromMs,
  };
  const pool = { ...supply, checkpoint, demand, total, intent };
  const target = targetOf(pool);
  const shortAtMs = seen.size < target.target ? (before.shortAtMs ?? nowMs) : undefined;
  const plan = { ...pool, ...target, trialEndsAtMs, memory: { ...before, clocks, shortAtMs } };
  return { ...plan, checkpoint: { ...checkpoint, ...findReversal(plan) } };
}

function atTarget(plan: Plan): Step | undefined {
  const { joining, failed } = plan.arrivals;
  if (joining > 0) return wait('Joining', `Waiting for ${counted(joining, 'node')} to join`);
  // Other pools take the demand meanwhile, which must not hide the failure.
  if (failed.length === 0) return plan.observation.otherPools.length > 0 ? backingOff(plan) : undefined;
  const why = "in use, marked, in another cluster or at the provider's bounds";
  return replaceBroken(plan) ?? wait('NodesLost', `Not Ready, but not replaced while ${why}: ${namesOf(failed)}`);
}

function towardsTarget(plan: Plan): Step | undefined {
  const { size, stale } = plan.observation;
  if (size < plan.target) return provision(plan);
  if (size === plan.target) return atTarget(plan);
  if (stale) return wait('StaleView', 'Nothing is removed while the view of the cluster is partial or out of date');
  const retryAtMs = reversalBackoffEndMs(plan, false);
  if (retryAtMs !== undefined) return wait('BackingOff', 'Backing off', retryAtMs);
  return plan.target === 0 && !plan.intent ? teardown(plan) : release(plan);
}

function standstill({ observation: { providerError, providerPaused }, settings }: Plan): Step | undefined {
  if (providerError !== undefined) return wait('ProviderUnavailable', `The provider cannot be read: ${providerError}`);
  if (settings.paused) return wait('Paused', 'Paused; the pool stays as it is');
  return providerPaused === undefined ? undefined : wait('ProviderPaused', `Nothing changes: ${providerPaused}`);
}

function nextStep(plan: Plan, { callOff, step: emptying }: Consolidation): Step | undefined {
  const urgent = callOff ?? uncordon(plan) ?? (plan.observation.stale ? undefined : abandon(plan));
  if (urgent?.action) return urgent;
  const ordinary = towardsTarget(plan);
  const acting = [ordinary, emptying].find((step) => step?.action);
  const idling = ordinary?.reason.code === 'NoIdleNode' ? undefined : ordinary;
  return acting ?? urgent ?? idling ?? emptying ?? ordinary;
}

function unfitOf(plan: Plan): Plain<NodeAnswer>['unfit'] {
  const { problem } = headroomOf(plan);
  const headroom = problem
    ? [{ examples: ['headroom'], count: plan.settings.headroom?.pods ?? 0, reason: problem }]
    : [];
  return [...headroom, ...plan.demand.unfit].slice(0, MAX_UNFIT);
}

function unfitReason({ demand: { unfit } }: Plan): Explanation | undefined {
  const [first] = unfit;
  if (!first) return undefined;
  const others = unfit.length > 1 ? `; status.unfit has ${String(unfit.length - 1)} more` : '';
  return reason('Unfit', `No node is held for ${listed(first.examples)}: ${first.reason}${others}`);
}

function checkpointAfter(plan: Plan, { action, remember }: Partial<Step>): Checkpoint {
  const checkpoint = { ...plan.checkpoint, ...remember };
  if (action) checkpoint.resize = resizeBy(plan, action);
  if (action?.type === NodeActionType.PROVISION) checkpoint.consolidation = regretOf(plan);
  // An empty pool that nothing wants starts afresh, once it has served its back-off.
  const unwanted = plan.target + plan.observation.size === 0;
  if (unwanted && runningBackoffEndMs(plan, checkpoint) === undefined) checkpoint.backoff = undefined;
  return checkpoint;
}

function memoryAfter({ memory, nowMs }: Plan, { action }: Partial<Step>, { unmarked }: Consolidation): Plan['memory'] {
  if (action?.type === NodeActionType.PROVISION) return { ...memory, shortAtMs: undefined };
  const marks = action?.type === NodeActionType.STEER ? unmarked.after : unmarked.before;
  return { ...memory, unmarked: marks, removingAtMs: action ? nowMs : memory.removingAtMs };
}

/** Decides the next change to a pool of nodes. Throws InvalidField for a bad question. */
export function decideNodes(question: Plain<NodeQuestion>, nowMs: number): Verdict<NodeAnswer> {
  const sized = planOf(question, nowMs);
  const consolidation = consolidate(sized);
  const plan = { ...sized, checkpoint: { ...sized.checkpoint, consolidation: consolidation.checkpoint } };
  const step: Partial<Step> = standstill(plan) ?? nextStep(plan, consolidation) ?? {};
  const checkpoint = checkpointAfter(plan, step);
  const reasons = [...plan.reasons, unfitReason(plan), reversalReason(plan, checkpoint), step.reason];
  return {
    answer: {
      action: step.action,
      state: { ...memoryAfter(plan, step, consolidation), checkpoint },
      target: plan.target,
      wanted: Math.min(plan.wanted, MAX_INT32),
      demand: Math.min(plan.total, MAX_INT32),
      joining: plan.arrivals.joining,
      backoffEndsAtMs: runningBackoffEndMs(plan, checkpoint) ?? reversalBackoffEndMs(plan, true),
      unfit: unfitOf(plan),
      pinned: consolidation.pinned,
    },
    reasons: reasons.filter((each) => each !== undefined),
    askAgainAtMs: plan.nextAtMs(),
  };
}

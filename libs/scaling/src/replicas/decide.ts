import type { Plain } from '@tideline/contracts';
import type { ReplicaState, ReplicaSummary } from '@tideline/contracts/policy';
import type { ReplicaAnswer, ReplicaQuestion } from '@tideline/contracts/replicas';
import { sooner } from '../basics/deadline.ts';
import { askAgainAt, take, type Tally } from '../basics/tally.ts';
import { figure } from '../basics/wording.ts';
import { budgetStep } from '../budget/allowance.ts';
import { signalCheckpointsOf, signalStateOf, summarize } from '../signals/index.ts';
import type { Verdict } from '../kind.ts';
import { activityOf, activityStep, type Activity } from './activity.ts';
import { boundsStep, pausedFlag, pauseStep, rangeOf, type Range } from './bounds.ts';
import { demandOf, type Demand } from './demand.ts';
import { blindStep, busyStep, ceilingStep, isBlocked, reservationStep } from './guards.ts';
import { leavingStep } from './leaving.ts';
import { leewayOf, standsUntil } from './leeway.ts';
import { delayAfterScaleUpStep, delayStep, disabledStep, rateLimitStep, stepLimitStep } from './pace.ts';
import { afterChange } from './past.ts';
import { peekOf, peekStep, type Peek } from './peek.ts';
import { routeStep } from './routes.ts';
import { nextChangeAtMs } from './promise.ts';
import { situationOf, unreserved, type Situation } from './situation.ts';
import { sleepingOf, wakeStep, type Sleeping } from './sleep.ts';
import { readyBeforeStart, startStep } from './start.ts';
import { fallbackFlag, limitedFlag } from './summary.ts';
import { backpressureStep, bottleneckReasons, ratioAfter, upstreamLoadStep, upstreamWakeStep } from './upstream.ts';
import type { Ratio } from './upstream.ts';
import { windowsAfter, windowStep, type Windows } from './windows.ts';

interface Outcome {
  tally: Tally;
  demand: Demand;
  activity: Activity;
  windows: Windows;
  peek: Peek;
  range: Range;
  sleeping: Sleeping;
  ratio: Ratio;
}

const RESTARTED = new Set(['Cooldown', 'StabilizationWindow']);

function awaitStart(tally: Tally, proposal: number, activity: Activity, situation: Situation): void {
  const step = startStep(tally.count, proposal, activity, situation);
  if (!step || situation.start.phase !== 'starting') return;
  // The cooldown and the window begin again when a replica is ready, so the ends that they gave would be untrue.
  for (const reason of tally.reasons) if (RESTARTED.has(reason.code)) reason.endsAtMs = undefined;
  take(tally, step);
  askAgainAt(tally, situation.start.timesOutAtMs);
}

/** The pipeline, in the order that docs/policy.md describes. */
function run(situation: Situation): Outcome {
  const { policy, overrides, nowMs } = situation;
  const demand = demandOf(situation);
  const activity = activityOf(demand.assessments, situation);
  const peek = peekOf(demand.assessments, situation);
  const idle = activity.phase === 'resting' || (activity.phase === 'unknown' && !activity.active);
  const ratio = ratioAfter(demand, situation);
  const sleeping = sleepingOf(demand.assessments, situation);
  const range = sleeping.cap ? { min: 0, max: sleeping.cap.to } : rangeOf(policy, overrides, idle);
  const { replicas: count, code: settledBy, reasons } = demand;
  const tally: Tally = { count, settledBy, reasons, askAgainAtMs: undefined, nowMs };

  take(tally, reservationStep(tally.count, situation));
  const asked = tally.count;
  take(tally, activityStep(tally.count, activity, situation));
  take(tally, leavingStep(tally.count, demand.assessments, situation));
  const proposal = tally.count;
  const windows = windowsAfter(proposal, demand.blind, activity, situation);
  // A proposal that lacks a signal is not one to shrink towards, so no window or limit is blamed for the hold.
  take(tally, blindStep(tally.count, demand, situation));
  take(tally, windowStep(tally.count, windows, situation));
  awaitStart(tally, proposal, activity, situation);
  take(tally, upstreamWakeStep(tally.count, asked, situation));
  take(tally, upstreamLoadStep(tally.count, { demand, ratio, proposal, max: range.max }, situation));
  take(tally, backpressureStep(tally.count, situation));
  take(tally, delayAfterScaleUpStep(tally.count, situation));
  take(tally, delayStep(tally.count, situation));
  take(tally, rateLimitStep(tally.count, situation));
  take(tally, stepLimitStep(tally.count, situation));
  take(tally, peekStep(tally.count, peek));
  take(tally, wakeStep(tally.count, sleeping));
  take(tally, routeStep(tally.count, situation));
  take(tally, ceilingStep(tally.count, demand));
  take(tally, blindStep(tally.count, demand, situation));
  take(tally, busyStep(tally.count, situation));
  take(tally, disabledStep(tally.count, situation));
  take(tally, sleeping.cap);
  take(tally, boundsStep(tally.count, range, situation));
  take(tally, budgetStep(tally.count, situation.observation.budget, range.min));
  take(tally, pauseStep(tally.count, situation));

  askAgainAt(tally, peek.askAgainAtMs);
  askAgainAt(tally, sleeping.askAgainAtMs);
  askAgainAt(tally, ratio.askAgainAtMs);
  askAgainAt(tally, overrides.nextEdgeAtMs);
  return { tally, demand, activity, windows, peek, range, ratio, sleeping };
}

/** Replicas of a reservation that has ended still count as reserved while a window keeps them. */
function reservedWithin(replicas: number, { demand, range }: Outcome, situation: Situation): number {
  const ownDemand = demand.blind ? Math.max(demand.replicas, unreserved(situation)) : demand.replicas;
  const lingering = Math.min(situation.workload.reserved, replicas - range.min);
  return Math.max(0, Math.min(replicas - ownDemand, Math.max(situation.reservations.replicas, lingering)));
}

function stateAfter(replicas: number, outcome: Outcome, situation: Situation): Plain<ReplicaState> {
  const { demand, activity, windows, peek } = outcome;
  const past = afterChange(situation.past, replicas - situation.current, situation.settings, situation.nowMs);
  return {
    checkpoint: {
      active: activity.active,
      lastActiveAtMs: activity.lastActiveAtMs,
      quietSinceAtMs: activity.quietSinceAtMs,
      lastScaleAtMs: past.lastScaleAtMs,
      lastScaleUpAtMs: past.lastScaleUpAtMs,
      peekingSinceAtMs: replicas > 0 ? peek.sinceAtMs : undefined,
      signals: signalCheckpointsOf(demand.assessments),
      sleep: outcome.sleeping.checkpoint,
      pipeline: outcome.ratio.checkpoint,
    },
    replicas,
    reserved: reservedWithin(replicas, outcome, situation),
    watchedSinceAtMs: windows.watchedSinceAtMs,
    readyBeforeStart: peek.sinceAtMs === undefined ? readyBeforeStart(replicas, situation) : undefined,
    highs: windows.highs,
    lows: windows.lows,
    changes: past.changes,
    signals: demand.assessments.map(signalStateOf),
    pipeline: outcome.ratio.state,
  };
}

function summaryOf(
  { tally, demand, activity, range }: Outcome,
  state: Plain<ReplicaState>,
  situation: Situation,
): Plain<ReplicaSummary> {
  return {
    reason: tally.settledBy,
    wantedReplicas: tally.count,
    minReplicas: range.min,
    maxReplicas: range.max,
    active: activity.flag,
    fallback: fallbackFlag(demand.assessments),
    paused: pausedFlag(situation.policy, situation.current),
    limited: limitedFlag(tally.reasons, situation.observation.obstacle),
    lastActiveAtMs: activity.lastActiveAtMs,
    lastScaleAtMs: state.checkpoint?.lastScaleAtMs,
    lastScaleUpAtMs: state.checkpoint?.lastScaleUpAtMs,
    signals: demand.assessments.map(summarize),
    reservedReplicas: situation.reservations.replicas,
    openSchedules: situation.overrides.open,
  };
}

function slackOf(
  { demand: { assessments }, tally }: Outcome,
  state: Plain<ReplicaState>,
  situation: Situation,
): Pick<Plain<ReplicaAnswer>, 'leeway' | 'standsUntilAtMs'> {
  const signals = leewayOf(assessments, state.reserved ?? 0, situation);
  const standsUntilAtMs = standsUntil(assessments, tally.askAgainAtMs, situation);
  return { ...(signals.length > 0 && { leeway: { signals } }), ...(standsUntilAtMs && { standsUntilAtMs }) };
}

function decide(situation: Situation): Verdict<ReplicaAnswer> {
  const outcome = run(situation);
  const { count: wanted, reasons } = outcome.tally;
  const { policy, observation, current } = situation;
  const replicas = policy.dryRun === true || isBlocked(wanted, observation) ? current : wanted;
  const state = stateAfter(replicas, outcome, situation);
  const summary = summaryOf(outcome, state, situation);
  const { obstacle } = observation;
  if (obstacle) reasons.push({ code: obstacle.reason, message: obstacle.message, values: {} });
  reasons.push(...bottleneckReasons(situation));
  if (policy.dryRun && replicas !== wanted) {
    const message = `this is a dry run, so the count stays at ${figure(replicas)}`;
    reasons.push({ code: 'DryRun', message, from: wanted, to: replicas, values: {} });
  }
  return {
    answer: { replicas, state, summary, ...(replicas === current && slackOf(outcome, state, situation)) },
    reasons,
    askAgainAtMs: sooner(outcome.demand.askAgainAtMs, outcome.tally.askAgainAtMs, situation.nowMs),
  };
}

/**
 * Decides how many replicas a workload should have. It changes nothing that it is given, and throws InvalidField
 * for a question that makes no sense. A policy that has a formula needs `await prepare(policy)` first.
 */
export function decideReplicas(question: Plain<ReplicaQuestion>, nowMs: number): Verdict<ReplicaAnswer> {
  const situation = situationOf(question, nowMs);
  const verdict = decide(situation);
  const settling = verdict.reasons.findLast(({ code }) => code === verdict.answer.summary?.reason);
  // What maxWait and a forecast ask for moves with time itself, so there is no steady demand to play forward.
  const plays = situation.policy.signals.every(({ maxWait, forecast }) => !maxWait && !forecast);
  if (settling?.endsAtMs === undefined || !plays) return verdict;
  // Calendars are slow past their next edge.
  const times = { nowMs, horizonAtMs: situation.overrides.nextEdgeAtMs ?? Infinity };
  settling.endsAtMs = nextChangeAtMs((next, atMs) => decide(situationOf(next, atMs)), question, verdict, times);
  return verdict;
}

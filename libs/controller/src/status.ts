// Composes the status that every kind shares from a kind's own part, and compares statuses.
import { isDeepStrictEqual } from 'node:util';
import type { Plain } from '@tideline/contracts';
import type { DecisionRecord } from '@tideline/contracts/views';
import type { Claim, Condition, PolicyStatus } from '@tideline/api/schema';
import { clip, timeText, type ConditionState, type Problem } from '@tideline/scaling';
import { CONTESTED } from './installations.ts';
import type { ReconciledStatus } from './reconciler.ts';

// As many as the status schema takes, whatever a decider says.
const MAX_REASONS = 64;

export function statesOf(conditions: readonly ConditionState[] = []): ConditionState[] {
  return conditions.map(({ type, status, reason, message }) => ({ type, status, reason, message }));
}

/** A stored status as its kind would give it: without what the controller and the actuator add. */
export function partsOf(stored: PolicyStatus & { claim?: Claim | undefined }): ReconciledStatus {
  const { conditions, checkpoint, lastDecision: _decision, claim: _claim, ...rest } = stored;
  const { observedGeneration: _generation, installation: _installation, ...fields } = rest;
  return { fields, checkpoint, conditions: statesOf(conditions).filter(({ type }) => type !== CONTESTED) };
}

/** The part of a stored status that the observer writes. */
export function reportedPart(stored: unknown): PolicyStatus {
  const { claim: _, ...status } = (stored ?? {}) as PolicyStatus & { claim?: unknown };
  return status;
}

/** The conditions with Ready replaced, if there is a problem. */
export function withProblem(conditions: ConditionState[], problem: Problem | undefined): ConditionState[] {
  if (!problem) return conditions;
  const { reason, message } = problem;
  return [{ type: 'Ready', status: 'False', reason, message }, ...conditions.filter(({ type }) => type !== 'Ready')];
}

/** What keeps a policy from working, if anything. */
export function problemIn(conditions: readonly ConditionState[] | undefined): Problem | undefined {
  return conditions?.find(({ type, status }) => type === 'Ready' && status === 'False');
}

/** The status as it would be stored, keeping the last decision and the transition times of the previous one. */
export function composeStatus(
  previous: PolicyStatus,
  { fields, conditions, checkpoint }: ReconciledStatus,
  generation: number | undefined,
  nowMs: number,
): PolicyStatus {
  const stamped = conditions.map((condition): Condition => {
    const before = previous.conditions?.find(
      ({ type, status }) => type === condition.type && status === condition.status,
    );
    const lastTransitionTime = before?.lastTransitionTime ?? `${new Date(nowMs).toISOString().slice(0, 19)}Z`;
    const words = { reason: clip(condition.reason), message: clip(condition.message) };
    return { ...condition, ...words, lastTransitionTime, observedGeneration: generation };
  });
  const { installation } = previous;
  const status = { ...fields, observedGeneration: generation, conditions: stamped, checkpoint, installation };
  // The round trip drops what is undefined, so that the result compares equal to a stored status.
  const stored = JSON.parse(JSON.stringify(status)) as PolicyStatus;
  return previous.lastDecision ? { ...stored, lastDecision: previous.lastDecision } : stored;
}

export function lastDecisionOf(record: Plain<DecisionRecord>): PolicyStatus['lastDecision'] {
  const reasons = record.reasons.slice(-MAX_REASONS).map(({ code, message, signal, from, to, endsAtMs }) => {
    return {
      code: clip(code),
      message: clip(message),
      signal: signal && clip(signal),
      from,
      to,
      until: timeText(endsAtMs),
    };
  });
  const decision = {
    time: new Date(record.decidedAtMs).toISOString(),
    reason: clip(record.reason),
    reasons,
    traceId: record.traceId,
  };
  return JSON.parse(JSON.stringify(decision)) as PolicyStatus['lastDecision'];
}

// Times, ports and request ids. A name in quotes is passed over.
const FIGURES = /("[^"]*")|[\da-f]+/g;

export function withoutFigures(message: string): string {
  return message.replace(FIGURES, (part, quoted) => (quoted === undefined && /\d/.test(part) ? '#' : part));
}

/** Whether two statuses differ at most in the figures that their messages quote. */
export function sameButForFigures(a: PolicyStatus, b: PolicyStatus): boolean {
  const mask = (key: string, value: unknown): unknown =>
    key === 'message' && typeof value === 'string' ? withoutFigures(value) : value;
  return isDeepStrictEqual(JSON.parse(JSON.stringify(a, mask)), JSON.parse(JSON.stringify(b, mask)));
}

/** What the status keeps of a decision, which is neither the count before it nor whether it was carried out. */
export function storedDecision(status: PolicyStatus & { desiredJobs?: number }): Plain<DecisionRecord> | undefined {
  const { lastDecision, desiredJobs } = status;
  if (!lastDecision) return undefined;
  const { time, reason, reasons, traceId = '' } = lastDecision;
  const steps = reasons.map(({ until, ...step }) => {
    return { ...step, endsAtMs: until === undefined ? undefined : Date.parse(until), values: {} };
  });
  const settling = steps.filter(({ code }) => code === reason);
  // Of several signals under one rule, the one that asks for most has its way.
  const asked = settling.flatMap(({ signal, to }) => (signal && to !== undefined ? to : []));
  const settled = asked.length > 1 ? Math.max(...asked) : settling.at(-1)?.to;
  // A JobScaler's steps count only the Jobs to create.
  const to = settled === undefined ? undefined : (desiredJobs ?? settled);
  return { decidedAtMs: Date.parse(time), to, acted: false, reason, reasons: steps, traceId };
}

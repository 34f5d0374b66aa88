import type { Plain } from '@tideline/contracts';
import type { Fence } from '@tideline/contracts/actuator';
import type { Answer } from '@tideline/contracts/decider';
import type { PolicyRef, Reason } from '@tideline/contracts/evaluation';
import { RpcError } from '@tideline/rpc';
import { errorMessage } from '@tideline/telemetry';
import type { Conclusion, Inquiry, Look, Problem } from '../kind.ts';
import type { Engine } from './engine.ts';
import type { EvaluationTrace } from './evaluation-trace.ts';

/** How long a decision may wait before it is too old to carry out. */
export const DECISION_LIFE_MS = 10_000;

export interface Evaluation {
  /** `superseded` means that the world moved on before the decision could be carried out. */
  outcome: 'acted' | 'unchanged' | 'blocked' | 'superseded' | 'failed';
  problem?: Problem | undefined;
  conclusion?: Conclusion | undefined;
  reasons: Plain<Reason>[];
  askAgainAtMs?: number | undefined;
}

export interface Subject {
  ref: Plain<PolicyRef>;
  fence: Plain<Fence> | undefined;
  nowMs: number;
  silent: boolean;
  trace: EvaluationTrace;
  /** Whether the policy has been edited, deleted or handed over since the look. */
  isOvertaken(): boolean;
}

function failed(reason: string, message: string): Evaluation {
  return { outcome: 'failed', problem: { reason, message }, reasons: [] };
}

function refused(cause: string, decider: string): Evaluation {
  // The place in the batch differs each time, and would make the status differ too.
  const message = cause.replace(/^questions\[\d+\]\./, '');
  // Some mistakes, such as one in a formula, are beyond the API server's rules.
  const mistake = /^\w+\.policy\.(.*)/s.exec(message)?.[1];
  return mistake
    ? failed('InvalidPolicy', `spec.${mistake}`)
    : failed('DeciderFailed', `${decider} refused: ${message}`);
}

function concluded(inquiry: Inquiry, answer: Plain<Answer>, decider: string): Evaluation {
  if (answer.kind.case === 'failure') return refused(answer.kind.value.message, decider);
  try {
    if (answer.kind.case !== inquiry.question.case) throw new Error(`it has no ${String(inquiry.question.case)} field`);
    const conclusion = inquiry.conclude(answer);
    return { outcome: 'unchanged', conclusion, reasons: answer.reasons, askAgainAtMs: answer.askAgainAtMs };
  } catch (error) {
    return failed('InvalidDecision', `the answer of ${decider} was not used: ${errorMessage(error)}`);
  }
}

async function decide(engine: Engine, { trace, nowMs }: Subject, inquiry: Inquiry): Promise<Evaluation> {
  const decider = inquiry.decider === undefined ? 'the decider' : `decider "${inquiry.decider}"`;
  const ask = engine.deciders.find(inquiry.decider);
  if (!ask)
    return failed('DeciderNotRegistered', `${decider} is not registered; the operator adds it with --register-decider`);
  try {
    const question = { id: '', decideAtMs: nowMs, traceparent: trace.traceparent(), kind: inquiry.question };
    return concluded(inquiry, await trace.call('decide', ask(question)), decider);
  } catch (error) {
    if (error instanceof RpcError && error.code === 'InvalidArgument') return refused(error.message, decider);
    return failed('DeciderUnavailable', `${decider} did not answer: ${errorMessage(error)}`);
  }
}

async function act(engine: Engine, subject: Subject, decided: Evaluation): Promise<Evaluation> {
  const { conclusion } = decided;
  const { fence } = subject;
  if (!conclusion?.action || subject.silent) {
    conclusion?.commit();
    return decided;
  }
  const declined = (reason: string, message: string): Evaluation => {
    conclusion.failed?.({ reason, message });
    return {
      outcome: reason === 'Stale' ? 'superseded' : 'failed',
      problem: { reason, message },
      reasons: decided.reasons,
    };
  };
  if (!fence) return declined('Stale', 'this observer cannot renew its Lease');

  subject.trace.keep();
  const decision = { policy: subject.ref, fence, traceparent: subject.trace.traceparent(), action: conclusion.action };
  try {
    const outcome = await subject.trace.call('apply', engine.actuator.apply(decision));
    if (outcome.failure) return declined(outcome.failure.code, outcome.failure.message);
    conclusion.commit(outcome);
    return { ...decided, outcome: 'acted' };
  } catch (error) {
    return declined('ActuatorUnavailable', `the actuator did not answer: ${errorMessage(error)}`);
  }
}

/** The road that every kind takes once it has looked: decide, then act. */
export async function evaluate(
  engine: Engine,
  subject: Subject,
  look: Exclude<Look, { next: 'wait' }>,
): Promise<Evaluation> {
  if (look.next === 'report') return { outcome: 'blocked', problem: look.problem, reasons: [] };
  if (look.next === 'act')
    return act(engine, subject, { outcome: 'unchanged', conclusion: look.conclusion, reasons: [] });
  const decided = await decide(engine, subject, look);
  if (subject.isOvertaken()) return { outcome: 'superseded', reasons: [] };
  decided.conclusion ??= look.withoutDecider?.();
  return act(engine, subject, decided);
}

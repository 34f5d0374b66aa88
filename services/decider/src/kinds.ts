import { InvalidField, type Plain } from '@tideline/contracts';
import type { Answer, Question } from '@tideline/contracts/decider';
import { decideJobs } from '@tideline/scaling/jobs';
import { decideNodes } from '@tideline/scaling/nodes';
import { decideReplicas, prepare } from '@tideline/scaling/replicas';
import { planWorker } from '@tideline/scaling/worker';

export interface Decided extends Omit<Plain<Answer>, 'id'> {
  /** Whether the answer asks for a change. Such an evaluation is always traced. */
  acts: boolean;
}

/** Hands a question to the core's function for its kind. */
export async function decideKind(question: Plain<Question>['kind'], nowMs: number): Promise<Decided> {
  switch (question.case) {
    case 'replicas': {
      await prepare(question.value.policy);
      const { answer, ...rest } = decideReplicas(question.value, nowMs);
      return {
        ...rest,
        kind: { case: 'replicas', value: answer },
        acts: answer.replicas !== question.value.observation?.replicas,
      };
    }
    case 'jobs': {
      await prepare(question.value.policy);
      const { answer, ...rest } = decideJobs(question.value, nowMs);
      return { ...rest, kind: { case: 'jobs', value: answer }, acts: answer.create > 0 };
    }
    case 'nodes': {
      const { answer, ...rest } = decideNodes(question.value, nowMs);
      return { ...rest, kind: { case: 'nodes', value: answer }, acts: Boolean(answer.action?.type) };
    }
    case 'worker': {
      const { answer, ...rest } = planWorker(question.value, nowMs);
      return { ...rest, kind: { case: 'worker', value: answer }, acts: answer.action !== undefined };
    }
    default:
      throw new InvalidField('kind', 'set one of replicas, jobs, worker or nodes');
  }
}

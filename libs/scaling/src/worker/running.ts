import type { Plain } from '@tideline/contracts';
import { ChildAction, ChildKind, type WorkerPods, type WorkerQuestion } from '@tideline/contracts/worker';
import { planChild, type ChildStep } from './children.ts';
import type { Plan, Standing } from './plan.ts';

type Question = Plain<WorkerQuestion>;

function standingOfPods(wanted: number, { current, ready, updated, observed }: Plain<WorkerPods>): Standing {
  const phase = ready > 0 ? 'Running' : 'Pending';
  const share = (count: number): string => `${String(Math.min(count, wanted))} of ${String(wanted)} pods`;
  if (!observed) return { phase, reason: 'Updating', message: 'The StatefulSet has yet to act on its spec' };
  if (ready < wanted) return { phase, reason: 'Starting', message: `${share(ready)} are ready` };
  if (updated < wanted) return { phase, reason: 'RollingOut', message: `${share(updated)} have the latest template` };
  if (current > wanted) {
    const message = `${String(current - wanted)} of ${String(current)} pods are stopping`;
    return { phase: 'Running', reason: 'Draining', message, ready: true };
  }
  if (wanted === 0) return { phase: 'Idle', reason: 'ScaledToZero', message: 'No pods are wanted', ready: true };
  return { phase, reason: 'PodsReady', message: `${share(ready)} are ready`, ready: true };
}

function standingOfWorkload({ replicas, pods }: Question, workload: ChildStep): Standing {
  const { action, message, trouble } = workload;
  if (action === ChildAction.NONE && pods) return standingOfPods(replicas, pods);
  if (trouble) return { phase: 'Failed', reason: trouble, message, warning: true };
  if (!pods || action !== ChildAction.UPDATE) return { phase: 'Pending', reason: 'Creating', message };
  const phase = pods.ready > 0 ? 'Running' : 'Pending';
  if (pods.desired === replicas) return { phase, reason: 'Updating', message };
  return { phase, reason: 'Scaling', message: `Scaling from ${String(pods.desired)} to ${String(replicas)} pods` };
}

/** The plan for a Worker that is not being deleted. */
export function planRunning(question: Question): Plan {
  const planned = question.children.flatMap((child) => planChild(child) ?? []);
  const workload = planned.find(({ kind }) => kind === ChildKind.STATEFUL_SET) as ChildStep;
  const standing = standingOfWorkload(question, workload);
  const settled = standing.reason === 'PodsReady' || standing.reason === 'ScaledToZero';
  const steps = planned.map((step) =>
    step === workload && step.action === ChildAction.NONE && !settled
      ? {
          ...step,
          action: ChildAction.WAIT,
          ready: standing.ready ?? false,
          message: step.trouble ? step.message : standing.message,
        }
      : step,
  );

  const wantsFinalizer = question.cleanup !== undefined;
  const writes = {
    addFinalizer: wantsFinalizer && !question.hasFinalizer,
    removeFinalizer: !wantsFinalizer && question.hasFinalizer,
  };
  // Trouble with another child is worth the Reason column, but says nothing about the pods.
  const troubled = standing.warning ? undefined : steps.find(({ trouble }) => trouble);
  if (!troubled?.trouble) return { standing, steps, writes };
  return {
    standing: { ...standing, reason: troubled.trouble, message: troubled.message, warning: true },
    steps,
    writes,
  };
}

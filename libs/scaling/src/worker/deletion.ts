import type { Plain } from '@tideline/contracts';
import {
  ChildAction,
  ChildKind,
  ChildState,
  type CleanupAttempt,
  type CleanupPolicy,
  type WorkerDeletion,
  type WorkerPods,
  type WorkerQuestion,
} from '@tideline/contracts/worker';
import { isOurs, planChild, type ChildStep } from './children.ts';
import type { Plan } from './plan.ts';

type Question = Plain<WorkerQuestion>;
type Deletion = Plain<WorkerDeletion>;

const FIRST_RETRY_MS = 5000;
const LONGEST_RETRY_MS = 300_000;
const WAY_OUT = 'annotate the Worker with tideline.dev/skip-cleanup=true to let it go';

export function hasStopped(pods: Plain<WorkerPods> | undefined): boolean {
  return !pods || (pods.desired === 0 && pods.observed && pods.current === 0);
}

function terminating(reason: string, message: string, rest: Partial<Plan> & { warning?: boolean } = {}): Plan {
  const { warning, ...plan } = rest;
  return { standing: { phase: 'Terminating', reason, message, warning }, steps: [], writes: {}, ...plan };
}

function release(reason: string, message: string, warning = false): Plan {
  return terminating(reason, message, { writes: { removeFinalizer: true }, warning });
}

// The Service stays, so that callers can finish with the pods that drain.
function stoppingSteps({ children, pods }: Question): ChildStep[] {
  return children.flatMap((child): ChildStep | ChildStep[] => {
    const { kind } = child;
    if (kind === ChildKind.SERVICE) return [];
    if (kind !== ChildKind.STATEFUL_SET) return planChild({ ...child, wanted: false }) ?? [];
    if (hasStopped(pods)) return [];
    const action = isOurs(child) && pods?.desired !== 0 ? ChildAction.UPDATE : ChildAction.WAIT;
    return { kind, action, ready: false, message: 'The StatefulSet is stopping its pods' };
  });
}

function planAttempt(last: Plain<CleanupAttempt> | undefined, mayStart: boolean, nowMs: number): Plan {
  const start = (attempt: number): Plan['writes'] => (mayStart ? { startCleanup: attempt } : {});
  if (!last) return terminating('CleaningUp', 'Starting the clean-up Job', { writes: start(1) });
  const { attempt, failedAtMs, message } = last;
  if (failedAtMs === undefined) return terminating('CleaningUp', `Clean-up attempt ${String(attempt)} is running`);
  const retryAtMs = failedAtMs + Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** (attempt - 1));
  const next = nowMs < retryAtMs ? { askAgainAtMs: retryAtMs } : { writes: start(attempt + 1) };
  const failure = `Clean-up attempt ${String(attempt)} failed and will be retried. ${message}`;
  return terminating('CleanupFailed', failure, { ...next, warning: true });
}

function planCleanup(question: Question, cleanup: Plain<CleanupPolicy>, deletion: Deletion, nowMs: number): Plan {
  const last = deletion.attempts.toSorted((a, b) => a.attempt - b.attempt).at(-1);
  const deadlineMs = deletion.startedAtMs + cleanup.timeoutMs;
  const overdue = nowMs >= deadlineMs;
  const unfinished = `The clean-up did not succeed in time${last?.message ? `. ${last.message}` : ''}`;
  if (overdue && !cleanup.holdOnTimeout) return release('CleanupTimedOut', unfinished, true);

  const steps = stoppingSteps(question);
  const unseen = question.children.some(
    ({ kind, state }) => kind === ChildKind.STATEFUL_SET && state === ChildState.UNSPECIFIED,
  );
  const plan = hasStopped(question.pods)
    ? planAttempt(last, !question.stale && !unseen && !deletion.collecting, nowMs)
    : terminating('Stopping', 'Waiting for the pods to stop before the clean-up');
  if (!overdue) return { ...plan, steps, askAgainAtMs: Math.min(deadlineMs, plan.askAgainAtMs ?? Infinity) };
  // With its Jobs deleted a held Worker tries afresh, which is also how it learns that its namespace is going.
  const writes = last ? {} : plan.writes;
  return terminating('CleanupTimedOut', `${unfinished}; ${WAY_OUT}`, { steps, writes, warning: true });
}

/** The plan for a deleted Worker: stop the pods, run the Job, release the finalizer. */
export function planDeletion(question: Question, deletion: Deletion, nowMs: number): Plan {
  const { cleanup, hasFinalizer, children } = question;
  if (!hasFinalizer) return terminating('Deleting', 'The Worker is being deleted');
  if (!cleanup || cleanup.skip) return release('CleanupSkipped', 'The clean-up was waived');

  const success = deletion.attempts.find(({ succeeded }) => succeeded);
  if (success) {
    const writes = { removeFinalizer: true, succeededCleanup: success.attempt };
    return terminating('CleanedUp', 'The clean-up Job succeeded', { writes });
  }
  const orphaned = children.some(({ kind, state }) => kind === ChildKind.STATEFUL_SET && state === ChildState.FOREIGN);
  if (deletion.orphaning || orphaned)
    return release('CleanupSkipped', 'The pods outlive the Worker, so nothing is cleaned up');
  return planCleanup(question, cleanup, deletion, nowMs);
}

import type { Budget } from '@tideline/api/budget';
import {
  partsOf,
  withProblem,
  type Command,
  type ControlledKind,
  type Enqueue,
  type Reconciler,
  type Task,
} from '@tideline/controller';
import {
  limitsResources,
  REPLICAS,
  reportOf,
  type BudgetReport,
  type LedgerEntry,
  type Standing,
} from '@tideline/scaling/budget';
import type { Cancel } from '@tideline/timing';
import type { ObserverContext } from '../context.ts';
import type { FollowedPods } from './pods.ts';

export { watchBudgets } from './budgets.ts';
export { reconcileMember, type MemberBinding } from './member.ts';

interface Departure {
  sinceMs: number;
  pods: FollowedPods;
  cancelTimer: Cancel;
}

// The pods of a deleted workload are marked for deletion a moment after it.
const COLLECTION_MS = 3000;

/** Reports on a budget, and strikes out the policies that have left it. The members themselves keep to it. */
function reconcileBudget({ budgets, clock }: ObserverContext, first: Budget, enqueue: Enqueue): Reconciler<Budget> {
  const departures = new Map<string, Departure>();
  const stopListening = budgets.onChange(first.metadata.uid, enqueue);
  let budget = first;
  let latest: { standing: Standing; report: BudgetReport } | undefined;

  function forget(uid: string): void {
    departures.get(uid)?.pods.close();
    departures.get(uid)?.cancelTimer();
    departures.delete(uid);
  }

  function holdsPods({ uid, namespace, pods: selector }: LedgerEntry): boolean {
    if (selector === undefined) return false;
    const departure = departures.get(uid) ?? {
      sinceMs: clock.monotonic(),
      pods: budgets.pods.follow({ namespace, selector }, true, enqueue),
      cancelTimer: clock.after(COLLECTION_MS, enqueue),
    };
    departures.set(uid, departure);
    return clock.monotonic() < departure.sinceMs + COLLECTION_MS || departure.pods.terminating();
  }

  function removals(standing: Standing): Command['action'] {
    const gone = new Map([...standing.entries].filter(([, entry]) => entry.left === true || !budgets.exists(entry)));
    for (const uid of departures.keys()) if (!gone.has(uid)) forget(uid);
    const { name, namespace, uid: budgetUid } = budget.metadata;
    const changes = [...gone.values()]
      .filter((entry) => !limitsResources(standing) || !holdsPods(entry))
      .map(({ uid, sequence }) => ({ budget: name, cluster: !namespace, budgetUid, uid, after: sequence }));
    return changes.length > 0 ? { case: 'budget', value: { changes, growth: { case: undefined } } } : undefined;
  }

  return {
    update(next) {
      budget = next;
    },
    observe(): Task {
      const standing = budgets.find(budget)?.standing();
      if (!standing) return { next: 'wait' };
      if (latest?.standing !== standing) latest = { standing, report: reportOf(standing) };
      const { reason, fields } = latest.report;
      const counts = { from: fields.desiredReplicas, to: fields.desiredReplicas };
      return {
        next: 'act',
        command: { action: removals(standing), reason: reason.code, reasons: [reason], ...counts },
      };
    },
    status() {
      if (!latest) return partsOf({});
      const { fields, conditions } = latest.report;
      return { fields, conditions: withProblem(conditions, budgets.problem(budget)), checkpoint: undefined };
    },
    view() {
      if (!latest) return { signals: [] };
      const { target, currentReplicas: current, desiredReplicas: desired } = latest.report.fields;
      const limit = latest.standing.limits[REPLICAS];
      const max = limit === undefined ? undefined : Math.min(Math.floor(limit), 2 ** 31 - 1);
      return { capacity: { target, current, desired, min: 0, max }, signals: [], budget: latest.report.view };
    },
    close() {
      stopListening();
      for (const uid of departures.keys()) forget(uid);
    },
  };
}

export function createBudgetKinds(context: ObserverContext): ControlledKind<Budget>[] {
  return [...context.budgets.stores].map(([{ kind }, policies]) => ({
    kind,
    policies,
    open: (budget, enqueue) => reconcileBudget(context, budget, enqueue),
    // The watches are also the members', so the observer closes them.
    close: () => undefined,
  }));
}

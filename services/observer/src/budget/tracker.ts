import { isDeepStrictEqual } from 'node:util';
import { toBudgetPolicy, type Budget } from '@tideline/api/budget';
import type { PolicyObject } from '@tideline/api/schema';
import { standingOf, type BudgetPolicy, type LedgerEntry, type Standing } from '@tideline/scaling/budget';
import type { Cancel, Clock } from '@tideline/timing';
import { selects, type Labels } from '@tideline/workloads/selectors';
import type { Candidate, Candidates } from './candidates.ts';

/** One budget, with what follows from it. That is worked out once for each change, when it is first asked for. */
export interface TrackedBudget {
  readonly object: Budget;
  readonly policy: BudgetPolicy;
  /** Whether the policy belongs to it now. */
  selects(policy: PolicyObject): boolean;
  /** Whether the ledger has an entry for the policy. */
  records(uid: string): boolean;
  standing(): Standing;
}

export interface Tracker extends TrackedBudget {
  update(budget: Budget): void;
  /** A policy came, went or has other labels. */
  sawPolicy(policy: Candidate): void;
  /** Anything else that decides who belongs to it has changed. */
  reselect(): void;
  close(): void;
}

export interface TrackerContext {
  clock: Clock;
  candidates: Candidates;
  labelsOfNamespace(name: string): Labels;
  /** Tells the policy or budget of this uid to look again, if this observer has it. */
  notify(uid: string): void;
}

// Growth waits for policies that have yet to report. After an edit or a restart that must outlast a dead observer's
// Lease. For newcomers it is brief and rare, so that no tenant can hold a budget up by creating policies.
const REPORT_WAIT = { fullMs: 30_000, briefMs: 2000, briefEveryMs: 10_000, checkMs: 500 };

const ledgerOf = ({ status }: Budget): LedgerEntry[] => status?.claim?.entries ?? [];

export function trackBudget(context: TrackerContext, first: Budget): Tracker {
  const { clock, candidates } = context;
  let object = first;
  let policy = toBudgetPolicy(first);
  let recorded = new Map(ledgerOf(first).map((entry) => [entry.uid, entry]));
  let standing: Standing | undefined;
  let selected = new WeakMap<Labels, number>();
  let reportWait = { sinceMs: clock.monotonic(), untilMs: clock.monotonic() + REPORT_WAIT.fullMs };
  let cancelCheck: Cancel | undefined;
  let toNotify: Set<string> | undefined;

  function entryOf(candidate: Candidate | undefined): number | undefined {
    if (!candidate?.labels) return undefined;
    const { labels } = candidate;
    let index = selected.get(labels);
    if (index === undefined) {
      const home = context.labelsOfNamespace(candidate.namespace);
      index = object.spec.members.findIndex(
        ({ selector = {}, namespaceSelector = {} }) => selects(selector, labels) && selects(namespaceSelector, home),
      );
      selected.set(labels, index);
    }
    return index < 0 ? undefined : index;
  }

  function countUnreported(): number {
    if (clock.monotonic() >= reportWait.untilMs) return 0;
    const resources = Object.keys(policy.limits);
    let count = 0;
    for (const candidate of candidates.within(object.metadata.namespace)) {
      const used = recorded.get(candidate.uid)?.used;
      const complete = used && resources.every((resource) => Object.hasOwn(used, resource));
      if (!complete && entryOf(candidate) !== undefined && candidate.willReport) count++;
    }
    if (count > 0)
      cancelCheck ??= clock.after(REPORT_WAIT.checkMs, () => {
        cancelCheck = undefined;
        changed();
      });
    return count;
  }

  /** Changes that come together, as in a list, are told once. */
  function changed(...others: string[]): void {
    standing = undefined;
    if (!toNotify)
      queueMicrotask(() => {
        const uids = new Set([object.metadata.uid, ...(toNotify ?? []), ...recorded.keys()]);
        toNotify = undefined;
        for (const uid of uids) context.notify(uid);
      });
    toNotify ??= new Set();
    for (const uid of others) toNotify.add(uid);
  }

  function awaitReports(forMs: number): void {
    const nowMs = clock.monotonic();
    reportWait = { sinceMs: nowMs, untilMs: Math.max(reportWait.untilMs, nowMs + forMs) };
  }

  function reselect(): void {
    selected = new WeakMap();
    for (const { uid } of candidates.within(object.metadata.namespace)) changed(uid);
    changed();
  }

  const isSelected = (namespace: string, uid: string): boolean => entryOf(candidates.get(namespace, uid)) !== undefined;

  reselect();
  return {
    get object() {
      return object;
    },
    get policy() {
      return policy;
    },
    selects: ({ metadata }) => isSelected(metadata.namespace ?? '', metadata.uid),
    records: (uid) => recorded.has(uid),
    standing: () =>
      (standing ??= standingOf(
        policy,
        [...recorded.values()],
        ({ namespace, uid }) => entryOf(candidates.get(namespace, uid)),
        countUnreported(),
      )),
    update(next) {
      const [previous, before] = [object, recorded];
      object = next;
      const edited = next.metadata.generation !== previous.metadata.generation;
      if (edited || (before.size > 0 && !next.status?.claim)) awaitReports(REPORT_WAIT.fullMs);
      if (edited) policy = toBudgetPolicy(next);
      if (edited) reselect();
      const ledger = ledgerOf(next);
      if (isDeepStrictEqual(ledger, ledgerOf(previous))) return;
      recorded = new Map(ledger.map((entry) => [entry.uid, entry]));
      changed(...before.keys());
    },
    sawPolicy({ namespace, uid }) {
      if (!recorded.has(uid) && !isSelected(namespace, uid)) return;
      if (!recorded.has(uid) && clock.monotonic() >= reportWait.sinceMs + REPORT_WAIT.briefEveryMs)
        awaitReports(REPORT_WAIT.briefMs);
      changed(uid);
    },
    reselect,
    close() {
      cancelCheck?.();
      reselect();
    },
  };
}

import type { Plain } from '@tideline/contracts';
import type { LedgerChange } from '@tideline/contracts/budget';
import type { PolicyObject } from '@tideline/api/schema';
import { STALE, type Action, type Problem } from '@tideline/scaling';
import {
  afterCreating,
  afterScale,
  allowanceFor,
  BUDGET_FULL,
  differenceOf,
  heldAt,
  holdingOf,
} from '@tideline/scaling/budget';
import {
  isOvercommitted,
  limitsResources,
  MINIMUM_PATIENCE_MS,
  needBeyond,
  NEW_MEMBER_STATE,
  memberStateAfter,
} from '@tideline/scaling/budget';
import type { Allowance, BudgetPolicy, Holding, Instant, Need, MemberState, Workload } from '@tideline/scaling/budget';
import { backoffMs, type Cancel, type Clock } from '@tideline/timing';
import type { Budgets } from './budgets.ts';
import type { TrackedBudget } from './tracker.ts';

type Change = Plain<LedgerChange>;

/** Keeps one policy's entries in the ledgers of its budgets. Only its evaluations call this, so one call at a time. */
export interface LedgerKeeper {
  /** Starts an evaluation. The workload is absent for a policy that scales nothing, which leaves every budget. */
  observe(over: readonly TrackedBudget[], workload: Workload | undefined): Allowance | undefined;
  /** Brings the entries up to date, in the background. Without a need, the last one on record stands. */
  settle(count: number, need: Need | undefined): void;
  /** The changes that must go ahead of a growth, or undefined if it has to wait. */
  claim(count: number, growsTo: number, need: Need): Change[] | undefined;
  /** After an action has succeeded, with the changes that went ahead of it. */
  acted(action: Action, changes: readonly Change[]): void;
  /** Whether a change in its budgets calls for an evaluation. */
  isConcerned(over: readonly TrackedBudget[]): boolean;
  problem(): Problem | undefined;
  close(): void;
}

interface BudgetLink {
  budget: TrackedBudget;
  member: boolean;
  state: MemberState;
  allowance?: Allowance | undefined;
  /** Our last change, until the watch shows it. */
  awaited?: { sequence: number; untilMs: number } | undefined;
  writtenMs: number;
}

// A watch that has not shown our write by then never will: history was turned back.
const ECHO_MS = 10_000;
// Demand that moves no share is only for people to read.
const MINOR_SPACING_MS = 5000;
const RETRY = { firstMs: 25, maxMs: 3000 };
const QUIET_FAILURES = 2;

export function openLedgerKeeper(
  { budgets, clock }: { budgets: Budgets; clock: Clock },
  policy: () => PolicyObject,
  enqueue: () => void,
): LedgerKeeper {
  const { uid } = policy().metadata;
  let links: BudgetLink[] = [];
  // What each budget's spec was at the last evaluation.
  let specs: BudgetPolicy[] = [];
  let workload: Workload | undefined;
  let lastNeed: Need | undefined;
  let writing = false;
  let failing: { count: number; retryMs: number; problem: Problem | undefined } | undefined;
  let shortSinceMs: number | undefined;
  let timer: { atMs: number; cancel: Cancel } | undefined;
  let closed = false;

  const now = (): Instant => ({ wallMs: clock.now(), monotonicMs: clock.monotonic() });
  const sequenceIn = ({ budget }: BudgetLink): number => budget.standing().entries.get(uid)?.sequence ?? 0;
  const members = (): BudgetLink[] => links.filter(({ member }) => member);
  const isBusy = (): boolean => writing || links.some(({ awaited }) => awaited);

  function wakeAt(atMs: number): void {
    if (closed || atMs >= (timer?.atMs ?? Infinity)) return;
    timer?.cancel();
    const cancel = clock.after(atMs - clock.monotonic(), () => {
      timer = undefined;
      enqueue();
    });
    timer = { atMs, cancel };
  }

  function refresh(link: BudgetLink): void {
    const { awaited, budget } = link;
    if (awaited && (sequenceIn(link) >= awaited.sequence || clock.monotonic() >= awaited.untilMs))
      link.awaited = undefined;
    if (link.awaited) wakeAt(link.awaited.untilMs);
    link.member = workload !== undefined && budget.selects(policy());
    if (!workload || !link.member) return;
    link.state = memberStateAfter(link.state, budget.standing(), { ...workload, current: !link.awaited }, now());
    link.allowance = allowanceFor(link.state, budget.standing(), workload, now());
  }

  function changeOf(link: BudgetLink, holding: Holding | undefined): Change {
    const { name, namespace, uid: budgetUid } = link.budget.object.metadata;
    return { budget: name, cluster: !namespace, budgetUid, uid, after: sequenceIn(link), holding };
  }

  function holdings(observed: Workload & { growsTo?: number }, need: Need | undefined): [BudgetLink, Holding][] {
    let remaining = need;
    return members().map((link) => {
      const standing = link.budget.standing();
      const { minimum = 0 } = standing.entries.get(uid) ?? {};
      const own = remaining ?? { wanted: observed.count, minimum, provisional: true };
      remaining &&= needBeyond(standing, uid, remaining);
      return [link, holdingOf(link.state, standing, observed, own)];
    });
  }

  function isDue(link: BudgetLink, holding: Holding): boolean {
    const difference = differenceOf(link.budget.standing(), uid, holding);
    if (difference !== 'minor') return difference === 'major';
    const dueMs = link.writtenMs + MINOR_SPACING_MS;
    if (clock.monotonic() < dueMs) wakeAt(dueMs);
    return clock.monotonic() >= dueMs;
  }

  /** The budget's own loop removes the entry, once its last pods have gone. */
  function departures(): Change[] {
    return links.flatMap((link) => {
      const entry = link.member ? undefined : link.budget.standing().entries.get(uid);
      if (!entry || entry.left) return [];
      const { count, size, used, pods } = entry;
      return changeOf(link, { wanted: 0, minimum: 0, count, size, used, pods, left: true });
    });
  }

  function wrote(changes: readonly Change[]): void {
    for (const { budgetUid, after, holding } of changes) {
      const link = links.find(({ budget }) => budget.object.metadata.uid === budgetUid);
      if (!link || holding?.left) continue;
      link.state = { ...link.state, inFlight: { ...link.state.inFlight, sequence: after + 1 } };
      link.awaited = { sequence: after + 1, untilMs: clock.monotonic() + ECHO_MS };
      link.writtenMs = clock.monotonic();
    }
    failing = undefined;
  }

  function failed({ code, message }: { code: string; message: string }): void {
    const count = (failing?.count ?? 0) + 1;
    const reason = code === BUDGET_FULL ? code : 'BudgetUnwritable';
    const lasting = code !== STALE && count > QUIET_FAILURES;
    const problem = lasting
      ? { reason, message: `it cannot grow, because its budget cannot record it: ${message}` }
      : undefined;
    failing = { count, retryMs: clock.monotonic() + backoffMs(count, RETRY), problem };
    wakeAt(failing.retryMs);
  }

  async function write(changes: Change[]): Promise<void> {
    writing = true;
    const failure = await budgets.record(policy(), changes);
    writing = false;
    if (failure) failed(failure);
    else wrote(changes);
    if (!closed && !failure) onWritten();
  }

  function onWritten(): void {
    // Otherwise the watch calls for the next evaluation.
    if (links.every((link) => !link.awaited || sequenceIn(link) >= link.awaited.sequence)) enqueue();
    else wakeAt(clock.monotonic() + ECHO_MS);
  }

  /** Whether a growth goes ahead whatever the ledgers say, because it is to a minimum that has waited long enough. */
  function mayOverdraw(growsTo: number, need: Need, lacking: readonly BudgetLink[]): boolean {
    if (growsTo > need.minimum) return false;
    const untilMs = (shortSinceMs ??= clock.monotonic()) + MINIMUM_PATIENCE_MS;
    const hopeless = lacking.length > 0 && lacking.every(({ budget }) => isOvercommitted(budget.standing()));
    if (clock.monotonic() >= untilMs || hopeless) return true;
    wakeAt(untilMs);
    return false;
  }

  function hasMoved(link: BudgetLink): boolean {
    const { budget, member, allowance, awaited, state } = link;
    if (sequenceIn(link) !== state.inFlight.sequence || awaited) return sequenceIn(link) >= (awaited?.sequence ?? 0);
    if (!workload || !member || !allowance) return true;
    const wanted = Math.max(lastNeed?.wanted ?? Infinity, workload.count);
    return changesDecision(allowanceFor(state, budget.standing(), workload, now()), allowance, wanted);
  }

  function changesDecision(next: Allowance, allowance: Allowance, wanted: number): boolean {
    if ((next.endsAtMs === undefined) !== (allowance.endsAtMs === undefined)) return true;
    if (next.count >= wanted && allowance.count >= wanted) return false;
    // With several budgets, a share in one is also its demand in the next.
    return (
      next.count !== allowance.count ||
      next.message !== allowance.message ||
      shortSinceMs !== undefined ||
      links.length > 1
    );
  }

  return {
    observe(over, observed) {
      workload = observed;
      specs = over.map((budget) => budget.policy);
      links = over.map(
        (budget) =>
          links.find((link) => link.budget === budget) ?? {
            budget,
            member: false,
            state: NEW_MEMBER_STATE,
            writtenMs: -Infinity,
          },
      );
      links.forEach(refresh);
      const allowances = members().flatMap(({ allowance }) => allowance ?? []);
      return allowances.sort((a, b) => a.count - b.count)[0];
    },
    settle(count, need) {
      lastNeed = need ?? lastNeed;
      if (need && count >= need.minimum) shortSinceMs = undefined;
      for (const { state } of members()) wakeAt(heldAt(state.inFlight, count).untilMs);
      if (isBusy()) return;
      const due = workload
        ? holdings({ ...workload, count }, need).filter(([link, holding]) => isDue(link, holding))
        : [];
      const changes = [...due.map(([link, holding]) => changeOf(link, holding)), ...departures()];
      if (changes.length === 0) failing = undefined;
      else if (failing && clock.monotonic() < failing.retryMs) wakeAt(failing.retryMs);
      else void write(changes);
    },
    claim(count, growsTo, need) {
      lastNeed = need;
      const lacking = members().filter(({ allowance }) => growsTo > (allowance?.count ?? 0));
      const overdraw = mayOverdraw(growsTo, need, lacking);
      if ((lacking.length > 0 && !overdraw) || isBusy() || !workload) return undefined;
      return holdings({ ...workload, count, growsTo }, need).map(([link, holding]) => ({
        ...changeOf(link, holding),
        overdraw,
      }));
    },
    acted(action, changes) {
      wrote(changes);
      for (const link of members()) {
        const { inFlight } = link.state;
        if (action.case === 'scale')
          link.state = { ...link.state, inFlight: afterScale(inFlight, action.value, clock.monotonic()) };
        else if (changes.length > 0) link.state = { ...link.state, inFlight: afterCreating(inFlight) };
      }
    },
    isConcerned: (over) =>
      over.length !== links.length ||
      links.some(
        (link, index) =>
          link.budget !== over[index] ||
          link.budget.policy !== specs[index] ||
          link.member !== link.budget.selects(policy()) ||
          hasMoved(link),
      ),
    problem: () =>
      failing?.problem ??
      members()
        .map(({ budget }) => budgets.problem(budget.object))
        .find(Boolean),
    close() {
      closed = true;
      timer?.cancel();
    },
  };
}

export function needsPods(over: readonly TrackedBudget[]): boolean {
  return over.some(({ policy }) => limitsResources(policy));
}

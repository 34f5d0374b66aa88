import { InvalidField, type Plain } from '@tideline/contracts';
import type { BudgetAction } from '@tideline/contracts/actuator';
import type { BudgetHolding, LedgerChange } from '@tideline/contracts/budget';
import type { Budget } from '@tideline/api/budget';
import { BUDGETS, CLUSTER_BUDGETS } from '@tideline/api/registry';
import type { PolicyObject } from '@tideline/api/schema';
import type { CallOptions, Resource } from '@tideline/kube';
import { STALE } from '@tideline/scaling';
import type { Holding, LedgerEntry } from '@tideline/scaling/budget';
import type { Action, ActuatedKind, ActuatorContext } from '../kind.ts';
import { createRecords } from '../records.ts';
import { Refusal } from '../refusal.ts';
import { openLedgers, type ChangeLedger, type LedgerAddress } from './ledgers.ts';

type Change = Plain<LedgerChange>;

interface Shared extends ActuatorContext {
  change: ChangeLedger;
  /** The uids of the budgets that have a policy on record, by this actuator's own watches. */
  budgetsOver(uid: string): string[];
}

/** The count that an action raises a workload to, if it raises it. */
function growthOf(action: Action): number | undefined {
  if (action.case === 'scale') return action.value.to > action.value.from ? action.value.to : undefined;
  return action.case === 'jobs' && action.value.create > 0 ? action.value.unfinished + action.value.create : undefined;
}

function checkedHolding(given: Plain<BudgetHolding> | undefined, growsTo = 0): Holding {
  const field = 'budget.changes.holding';
  if (!given) throw new InvalidField(field, 'give what the policy holds; only a budget removes entries');
  const { wanted, minimum, count, size, used, pods, left } = given;
  const figures = [wanted, minimum, count, ...Object.values(size), ...Object.values(used)];
  if (!figures.every((figure) => Number.isFinite(figure) && figure >= 0))
    throw new InvalidField(field, 'give no figure below 0');
  if (count < growsTo) throw new InvalidField(`${field}.count`, `give at least the new count of ${String(growsTo)}`);
  return { wanted, minimum, count, size: { ...size }, used: { ...used }, pods, left };
}

// A policy reaches no Budget of another namespace, since the namespace is never the caller's to give.
function addressOf({ budget: name, budgetUid: uid, cluster }: Change, { metadata }: PolicyObject): LedgerAddress {
  return cluster
    ? { resource: CLUSTER_BUDGETS, name, uid }
    : { resource: BUDGETS, namespace: metadata.namespace, name, uid };
}

async function record(
  shared: Shared,
  policy: PolicyObject & { kind: string },
  action: Plain<BudgetAction>,
  call: CallOptions,
): Promise<void> {
  const { namespace = '', name, uid } = policy.metadata;
  const count = growthOf(action.growth);
  const time = new Date(shared.clock.now()).toISOString();
  const requests = action.changes.map((change) => ({
    address: addressOf(change, policy),
    request: {
      ...{ uid, after: change.after, overdraw: change.overdraw, holding: checkedHolding(change.holding, count) },
      policy: { kind: policy.kind, namespace, name, uid },
      grows: count === undefined ? undefined : { count, time },
    },
  }));
  for (const { address, request } of requests) {
    await shared.change(address, request, call).catch((error: unknown) => {
      // Bounds beat every error, so a minimum is met even where it cannot be recorded.
      const isStale = error instanceof Refusal && error.code === STALE;
      if (isStale || !request.overdraw) throw error;
    });
  }
}

/** Lets a kind's policies keep their entries, and refuses growth that a budget of theirs has not recorded. */
function underBudgets(shared: Shared, kind: ActuatedKind): ActuatedKind {
  return {
    ...kind,
    async apply(policy, action, call) {
      const budgeted = action.case === 'budget' ? action.value : undefined;
      const inner = budgeted?.growth ?? action;
      const isClaimed = (uid: string): boolean => budgeted?.changes.some(({ budgetUid }) => budgetUid === uid) ?? false;
      if (growthOf(inner) !== undefined && !shared.budgetsOver(policy.metadata.uid).every(isClaimed))
        throw new Refusal(STALE, 'the policy is under a budget that the decision did not count');
      if (!budgeted) return kind.apply(policy, action, call);
      await record(shared, { ...policy, kind: kind.kind }, budgeted, call);
      return inner.case === undefined ? undefined : kind.apply(policy, inner, call);
    },
  };
}

function createBudgetKind(shared: Shared, resource: Resource, members: readonly ActuatedKind[]): ActuatedKind<Budget> {
  const records = createRecords<Budget>(shared, resource);

  // The observer's watch may not show a new policy yet, so its absence is checked against the API server.
  async function hasLeft({ left, kind, namespace, name, uid }: LedgerEntry): Promise<boolean> {
    const own = left ? undefined : members.find((member) => member.kind === kind)?.records;
    return (await own?.find({ kind, namespace, name, uid, generation: Infinity }))?.metadata.uid !== uid;
  }

  return {
    kind: resource.kind,
    records,
    async apply(budget, action, call) {
      if (action.case !== 'budget') throw new InvalidField('action', `a ${resource.kind} takes only budget`);
      const { namespace, name, uid } = budget.metadata;
      const entries = new Map(
        (await records.read(budget, call))?.status?.claim?.entries.map((entry) => [entry.uid, entry]),
      );
      const removals = action.value.changes.map(async ({ uid: policy, after }) => {
        const entry = entries.get(policy);
        if (!entry || !(await hasLeft(entry)))
          throw new Refusal(STALE, 'the policy has not left, or is no longer on record');
        await shared.change({ resource, namespace, name, uid }, { uid: policy, after }, call);
      });
      const failure = (await Promise.allSettled(removals)).find((result) => result.status === 'rejected');
      if (failure) throw failure.reason;
      return undefined;
    },
  };
}

/** The kinds as they are under budgets, followed by Budget and ClusterBudget. */
export function addBudgetKinds(context: ActuatorContext, kinds: readonly ActuatedKind[]): ActuatedKind[] {
  const served = context.namespace === undefined ? [BUDGETS, CLUSTER_BUDGETS] : [BUDGETS];
  const ledgerWatches = served.map((resource) => {
    const store = context.kube.openStore<Budget, { uid: string; policies: string[] }>({
      resource,
      namespace: context.namespace,
      project: ({ metadata: { uid }, status }) => ({
        uid,
        policies: status?.claim?.entries.flatMap((entry) => (entry.left ? [] : entry.uid)) ?? [],
      }),
    });
    return { store, find: store.index(({ policies }) => policies) };
  });
  const budgetsOver = (policy: string): string[] =>
    ledgerWatches.flatMap(({ store, find }) => (store.fresh ? find(policy).map(({ uid }) => uid) : []));
  const shared = { ...context, change: openLedgers(context), budgetsOver };
  return [
    ...kinds.map((kind) => underBudgets(shared, kind)),
    ...served.map((resource, index) => ({
      ...createBudgetKind(shared, resource, kinds),
      close: () => ledgerWatches[index]?.store.close(),
    })),
  ];
}

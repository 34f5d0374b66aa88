import { isDeepStrictEqual } from 'node:util';
import type { Plain } from '@tideline/contracts';
import type { BudgetAction } from '@tideline/contracts/actuator';
import type { Answer } from '@tideline/contracts/decider';
import type { PolicyObject } from '@tideline/api/schema';
import { KindReconciler, type Command, type DecisionTask, type Enqueue } from '@tideline/controller';
import type { Constraint, Interruption, KindBinding, Read, Reconciler, Task } from '@tideline/controller';
import type { Action, KindTypes, Problem, Verdict } from '@tideline/scaling';
import { BUDGET_WAITING, type Allowance, type Asked, type MemberKind, type Need } from '@tideline/scaling/budget';
import type { Cancel } from '@tideline/timing';
import type { ObserverContext } from '../context.ts';
import { needsPods, openLedgerKeeper, type LedgerKeeper } from './ledger-keeper.ts';
import type { FollowedPods, PodSource } from './pods.ts';
import type { TrackedBudget } from './tracker.ts';

/** A kind whose policies can be under budgets. */
export interface MemberBinding<Policy, Types extends KindTypes> extends KindBinding<Policy, Types> {
  member: MemberKind<Types>;
  /** Undefined for a target that has no pods. */
  podsOf(policy: Policy, input: Types['input']): PodSource | undefined;
}

/** One evaluation under a budget. */
interface Evaluation<Types extends KindTypes> {
  ledgers: LedgerKeeper;
  member: MemberKind<Types>;
  asked: Asked<Types>;
  allowance: Allowance;
  enqueue: Enqueue;
}

const WAIT: Interruption = { next: 'wait' };
// With these a policy still holds what it held. With any other problem it scales nothing, and leaves its budgets.
const UNREADABLE = new Set(['TargetUnreadable', 'JobsUnreadable']);

function growthOf(action: Action | undefined): { to: number; growth: Plain<BudgetAction>['growth'] } | undefined {
  if (action?.case === 'scale')
    return action.value.to > action.value.from ? { to: action.value.to, growth: action } : undefined;
  if (action?.case !== 'jobs' || action.value.create === 0) return undefined;
  return { to: action.value.unfinished + action.value.create, growth: action };
}

/** Puts a claim ahead of a growth, and keeps the ledgers up to date after anything else. */
function guarded<Types extends KindTypes>(evaluation: Evaluation<Types>, command: Command, need: Need): Command {
  const { ledgers, member, asked, allowance, enqueue } = evaluation;
  const count = member.counted(asked);
  const grows = growthOf(command.action);
  const changes = grows ? ledgers.claim(count, grows.to, need) : [];
  if (!changes || !command.action) ledgers.settle(count, need);
  if (!changes) {
    const message =
      grows && grows.to > allowance.count ? allowance.message : 'its budget has yet to record its last change';
    const step = { code: BUDGET_WAITING, message, from: grows?.to, to: count, values: {} };
    return { reason: BUDGET_WAITING, from: count, to: count, reasons: [...(command.reasons ?? []), step] };
  }
  const { action } = command;
  if (!action) return command;
  return {
    ...command,
    action: grows ? { case: 'budget', value: { changes, growth: grows.growth } } : action,
    succeeded(outcome) {
      ledgers.acted(action, changes);
      command.succeeded?.(outcome);
      enqueue();
    },
    failed(problem) {
      // A refused claim may have been made all the same, and the next evaluation finds out.
      if (!grows) ledgers.settle(count, need);
      command.failed?.(problem);
    },
  };
}

function underBudget<Types extends KindTypes>(evaluation: Evaluation<Types>, task: DecisionTask): DecisionTask {
  const { ledgers, member, asked } = evaluation;

  function plan(given: Verdict<Types['answer']>, need?: Need): ReturnType<DecisionTask['plan']> {
    const verdict = member.capped(asked, given);
    const { reasons } = verdict;
    const planned = task.plan({
      id: '',
      reasons,
      kind: { case: task.question.case, value: verdict.answer } as Plain<Answer>['kind'],
    });
    return 'objection' in planned
      ? planned
      : guarded(evaluation, { ...planned, reasons }, need ?? member.needOf(asked, verdict));
  }

  return {
    ...task,
    requeueAtMs: Math.min(task.requeueAtMs ?? Infinity, evaluation.allowance.endsAtMs ?? Infinity),
    plan: (answer) =>
      answer.kind.case === task.question.case
        ? plan({ answer: answer.kind.value as Plain<Types['answer']>, reasons: answer.reasons })
        : task.plan(answer),
    withoutDecider() {
      const need = member.needOf(asked, undefined);
      const bounded = task.withoutDecider();
      if (bounded) return guarded(evaluation, bounded, need);
      // A decider that is down, or was never registered, must not let a policy keep what it has borrowed.
      const still = member.standstill && { answer: member.standstill(asked), reasons: [] };
      const shrunk = still && member.capped(asked, still) !== still ? plan(still, need) : undefined;
      if (shrunk && !('objection' in shrunk)) return shrunk;
      ledgers.settle(member.counted(asked), need);
      return undefined;
    },
  };
}

class BudgetConstraint<Policy extends PolicyObject, Types extends KindTypes> implements Constraint<Policy, Types> {
  readonly #binding: MemberBinding<Policy, Types>;
  readonly #context: ObserverContext;
  readonly #enqueue: Enqueue;
  readonly #stopListening: Cancel;
  #policy: Policy;
  #ledgers: LedgerKeeper | undefined;
  #pods: { key: unknown; followed: FollowedPods } | undefined;
  #observed: { input: Types['input']; allowance: Allowance } | undefined;
  #waiting = false;

  constructor(binding: MemberBinding<Policy, Types>, context: ObserverContext, policy: Policy, enqueue: Enqueue) {
    this.#binding = binding;
    this.#context = context;
    this.#enqueue = enqueue;
    this.#policy = policy;
    this.#stopListening = context.budgets.onChange(policy.metadata.uid, () => {
      const over = this.#context.budgets.over(this.#policy);
      if (over && (this.#waiting || (this.#ledgers?.isConcerned(over) ?? over.length > 0))) this.#enqueue();
    });
  }

  update(policy: Policy): void {
    this.#policy = policy;
  }

  amendRead(read: Read<Types>): Read<Types> {
    this.#observed = undefined;
    const over = this.#context.budgets.over(this.#policy);
    this.#waiting = !over;
    if (!over) return read.next === 'decide' ? WAIT : read;
    if (over.length === 0 && !this.#ledgers) return read;
    if (read.next === 'wait' || (read.next === 'report' && UNREADABLE.has(read.problem.reason))) return read;
    const ledgers = (this.#ledgers ??= openLedgerKeeper(this.#context, () => this.#policy, this.#enqueue));
    const isDryRun = (this.#policy.spec as { dryRun?: boolean }).dryRun === true;
    if (read.next === 'decide' && over.length > 0 && !isDryRun) return this.#readUnder(ledgers, over, read);
    this.#leave(ledgers, over);
    return read;
  }

  amendTask(task: Task, nowMs: number): Task {
    const [{ member }, ledgers] = [this.#binding, this.#ledgers];
    if (!this.#observed || !ledgers) return task;
    const { input, allowance } = this.#observed;
    if (task.next !== 'decide') {
      ledgers.settle(member.observed(input).count, undefined);
      return task;
    }
    const asked = { input, question: task.question.value as Plain<Types['question']>, nowMs };
    return underBudget({ ledgers, member, asked, allowance, enqueue: this.#enqueue }, task);
  }

  impairment(): Problem | undefined {
    return this.#ledgers?.problem() ?? this.#pods?.followed.problem();
  }

  close(): void {
    this.#stopListening();
    this.#ledgers?.close();
    this.#pods?.followed.close();
  }

  #followPods(source: PodSource | undefined, requests: boolean): FollowedPods | undefined {
    const [key, previous] = [[source, requests], this.#pods];
    if (previous && isDeepStrictEqual(previous.key, key)) return previous.followed;
    this.#pods = source && { key, followed: this.#context.budgets.pods.follow(source, requests, this.#enqueue) };
    previous?.followed.close();
    return this.#pods?.followed;
  }

  #leave(ledgers: LedgerKeeper, over: readonly TrackedBudget[]): void {
    this.#followPods(undefined, false);
    ledgers.observe(over, undefined);
    ledgers.settle(0, undefined);
    if (over.length > 0) return;
    ledgers.close();
    this.#ledgers = undefined;
  }

  #readUnder(
    ledgers: LedgerKeeper,
    over: readonly TrackedBudget[],
    read: Extract<Read<Types>, { next: 'decide' }>,
  ): Read<Types> {
    const { member } = this.#binding;
    const source = this.#binding.podsOf(this.#policy, read.input);
    const followed = this.#followPods(source, needsPods(over));
    const found = followed?.read();
    if (followed && !found) return WAIT;
    const workload = {
      uid: this.#policy.metadata.uid,
      ...member.observed(read.input),
      ...found,
      replicated: !!source?.target,
    };
    const allowance = ledgers.observe(over, workload);
    if (!allowance) {
      ledgers.settle(workload.count, undefined);
      return read;
    }
    this.#observed = { input: member.withAllowance(read.input, allowance), allowance };
    return { ...read, input: this.#observed.input };
  }
}

/** `reconcileKind`, held to whatever budgets select the policy. Under none it adds one look-up to an evaluation. */
export function reconcileMember<Policy extends PolicyObject, Types extends KindTypes>(
  binding: MemberBinding<Policy, Types>,
  context: ObserverContext,
  policy: Policy,
  enqueue: Enqueue,
): Reconciler<Policy> {
  const constraint = new BudgetConstraint(binding, context, policy, enqueue);
  return new KindReconciler({ binding, clocks: context, constraint }, policy, enqueue);
}

import type { Plain } from '@tideline/contracts';
import type { Outcome } from '@tideline/contracts/actuator';
import type { Claim, PolicyObject, PolicyStatus } from '@tideline/api/schema';
import { clampToPast, dateInstants, shiftInstants, type DatedInstants } from '@tideline/scaling';
import type { Action, ConditionState, KindTypes, Plan, Problem, ScalingKind, Snapshot } from '@tideline/scaling';
import type { Clock } from '@tideline/timing';
import { decodeCheckpoint, encodeCheckpoint } from './checkpoint.ts';
import { laterClaim, NO_CLAIM, restoredClaim } from './claims/index.ts';
import type {
  Command,
  DecisionTask,
  Enqueue,
  Interruption,
  KindView,
  ReconciledStatus,
  Reconciler,
  Task,
} from './reconciler.ts';
import { partsOf, problemIn, withProblem } from './status.ts';

export type Read<Types extends KindTypes> =
  Interruption | { next: 'decide'; input: Types['input']; decider?: string | undefined };

/** What the observer watches and reads for one policy. It keeps no scaling state: that is the pure kind's. */
export interface PolicyWatches<Policy, Types extends KindTypes> {
  update(policy: Policy): void;
  read(): Read<Types>;
  /** See `Reconciler.canWait`. */
  canWait?(): boolean;
  /** See `Reconciler.standsUntilMs`. */
  standsUntilMs?(): number | undefined;
  /** Before an action: looks again at what it depends on, and says whether that has changed. */
  isOutdated?(action: Action): Promise<boolean> | undefined;
  /** After an action. The outcome is absent if it failed. */
  acted?(action: Action, outcome: Plain<Outcome> | undefined): void;
  /** After an answer that called for no action. */
  kept?(answer: Plain<Types['answer']>): void;
  /** What keeps the policy from having its full effect although it is still decided, such as a broken watch. */
  impairment?(): Problem | undefined;
  conditions?(): ConditionState[];
  view(state: Types['state']): KindView;
  close(): void;
}

/** Ties a pure kind to a custom resource. */
export interface KindBinding<Policy, Types extends KindTypes> {
  kind: ScalingKind<Types>;
  /** What is scaled. When an edit changes it, nothing that was remembered carries over. */
  subjectOf?(policy: Policy): string;
  /** The stored status, if it is about the present subject. By default it is. */
  storedStatus?(policy: Policy): (Types['fields'] & PolicyStatus) | undefined;
  /** The status fields that follow from the object alone. */
  fixedFields?(policy: Policy): Partial<Types['fields']>;
  /** `checkpoint` gives the latest one, which may hold readings that are still good. */
  watch(
    policy: Policy,
    enqueue: Enqueue,
    checkpoint: () => Types['checkpoint'] | undefined,
  ): PolicyWatches<Policy, Types>;
}

/** Holds a policy to something beyond its own spec, such as a budget. */
export interface Constraint<Policy, Types extends KindTypes> {
  update(policy: Policy): void;
  /** At each evaluation, before the kind sees it. */
  amendRead(read: Read<Types>): Read<Types>;
  /** After the kind has seen what was read. */
  amendTask(task: Task, nowMs: number): Task;
  impairment(): Problem | undefined;
  close(): void;
}

export interface Clocks {
  clock: Clock;
  /** The sum of the wall clock's steps so far. */
  clockSteps: () => number;
}

const claimOf = ({ status }: PolicyObject): Claim | undefined => (status as { claim?: Claim } | undefined)?.claim;

const UNDATED: DatedInstants = new Map();

/** What one policy is reconciled with. */
interface Parts<Policy, Types extends KindTypes> {
  binding: KindBinding<Policy, Types>;
  clocks: Clocks;
  constraint?: Constraint<Policy, Types> | undefined;
}

/** Holds one policy's state, checkpoint and claim, and takes it through its kind's pure functions. */
export class KindReconciler<Policy extends PolicyObject, Types extends KindTypes> implements Reconciler<Policy> {
  readonly #binding: KindBinding<Policy, Types>;
  readonly #clocks: Clocks;
  readonly #constraint: Constraint<Policy, Types> | undefined;
  readonly #enqueue: Enqueue;
  readonly #watches: PolicyWatches<Policy, Types>;
  #subject: string | undefined;
  #steppedMs: number;
  #dated = UNDATED;
  #claim: typeof NO_CLAIM;
  // They stand until the first decision.
  #storedConditions: readonly ConditionState[] | undefined;
  #state: Types['state'];

  constructor({ binding, clocks, constraint }: Parts<Policy, Types>, policy: Policy, enqueue: Enqueue) {
    this.#binding = binding;
    this.#clocks = clocks;
    this.#constraint = constraint;
    this.#enqueue = enqueue;
    this.#subject = binding.subjectOf?.(policy);
    this.#steppedMs = clocks.clockSteps();
    this.#claim = restoredClaim(claimOf(policy), clocks.clock.now()) ?? NO_CLAIM;
    const stored = binding.storedStatus ? binding.storedStatus(policy) : (policy.status as PolicyStatus);
    this.#state = this.#restore(policy, stored);
    this.#watches = binding.watch(policy, enqueue, () => this.#binding.kind.checkpoint?.of(this.#state));
  }

  update(policy: Policy): void {
    this.#constraint?.update(policy);
    const subject = this.#binding.subjectOf?.(policy);
    if (subject !== this.#subject) [this.#subject, this.#state] = [subject, this.#restore(policy, undefined)];
    const stored = claimOf(policy);
    // By our own clock, since the actuator's may differ.
    if (stored) this.#claim = laterClaim(this.#claim, stored, this.#stateTime());
    this.#watches.update(policy);
  }

  canWait(): boolean {
    return this.#watches.canWait?.() ?? false;
  }

  standsUntilMs(): number | undefined {
    return this.#watches.standsUntilMs?.();
  }

  observe(nowMs: number): Task {
    this.#followClock();
    const read = this.#watches.read();
    if (!this.#constraint) return this.#taskFor(read, nowMs);
    return this.#constraint.amendTask(this.#taskFor(this.#constraint.amendRead(read), nowMs), nowMs);
  }

  status(): ReconciledStatus {
    const { kind } = this.#binding;
    const status = kind.status(this.#state);
    const added = this.#watches.conditions?.() ?? [];
    const own = status.conditions ?? this.#standingConditions(added);
    if (status.conditions) this.#storedConditions = undefined;
    const impairment = problemIn(own) && !status.progressing ? undefined : this.#impairment();
    return {
      ...status,
      progressing: status.progressing === true && !impairment,
      conditions: withProblem([...own, ...added], impairment),
      checkpoint: kind.checkpoint && encodeCheckpoint(kind.checkpoint.schema, kind.checkpoint.of(this.#state)),
    };
  }

  view(): KindView {
    return this.#watches.view(this.#state);
  }

  close(): void {
    this.#constraint?.close();
    this.#watches.close();
  }

  #standingConditions(added: ConditionState[]): ConditionState[] {
    return this.#storedConditions?.filter(({ type }) => !added.some((one) => one.type === type)) ?? [];
  }

  #impairment(): Problem | undefined {
    return this.#watches.impairment?.() ?? this.#constraint?.impairment();
  }

  #restore(policy: Policy, stored: PolicyStatus | undefined): Types['state'] {
    const { kind } = this.#binding;
    const { fields, conditions, checkpoint } = partsOf(stored ?? {});
    const saved = kind.checkpoint && decodeCheckpoint(kind.checkpoint.schema, checkpoint);
    this.#storedConditions = conditions;
    const fixed = this.#binding.fixedFields?.(policy);
    return kind.restore({ ...fields, ...fixed }, saved && clampToPast(saved, this.#clocks.clock.now()));
  }

  // The present as the state has it, which follows a step of the clock only between evaluations.
  #stateTime(): number {
    return this.#clocks.clock.now() - this.#clocks.clockSteps() + this.#steppedMs;
  }

  #followClock(): void {
    const byMs = this.#clocks.clockSteps() - this.#steppedMs;
    if (byMs === 0) return;
    this.#steppedMs += byMs;
    [this.#state, this.#claim] = shiftInstants([this.#state, this.#claim], byMs);
  }

  #onOwnClock(input: Types['input'], nowMs: number): Types['input'] {
    const [{ clusterInstants }, steppedMs] = [this.#binding.kind, this.#steppedMs];
    if (!clusterInstants || (steppedMs === 0 && this.#dated.size === 0)) return input;
    const result = dateInstants(input, clusterInstants, this.#dated, { nowMs, steppedMs });
    this.#dated = result.dated;
    return result.input;
  }

  #taskFor(read: Read<Types>, nowMs: number): Task {
    if (read.next !== 'decide') return read;
    const [input, claim] = [this.#onOwnClock(read.input, nowMs), this.#claim];
    const observed = this.#binding.kind.observe(this.#state, input, { nowMs, claim });
    this.#state = observed.state;
    if (observed.blocked) return { next: 'report', problem: observed.blocked, requeueAtMs: observed.requeueAtMs };
    return this.#decisionOf({ ...observed, input, nowMs, claim }, read.decider);
  }

  #decisionOf(snapshot: Snapshot<Types>, decider: string | undefined): DecisionTask {
    const { kind } = this.#binding;
    return {
      next: 'decide',
      question: { case: kind.field, value: snapshot.question } as DecisionTask['question'],
      decider,
      requeueAtMs: snapshot.requeueAtMs,
      plan: ({ kind: answered, reasons }) => {
        if (answered.case !== kind.field) return { objection: `it has no ${kind.field} field` };
        const answer = answered.value as Plain<Types['answer']>;
        const objection = kind.objection(snapshot, answer);
        return objection === undefined
          ? this.#commandOf(snapshot, kind.plan(snapshot, { answer, reasons }), answer)
          : { objection };
      },
      withoutDecider: () => {
        const plan = kind.withoutDecider(snapshot);
        return plan && this.#commandOf(snapshot, plan);
      },
    };
  }

  #commandOf(snapshot: Snapshot<Types>, plan: Plan<Types>, answer?: Plain<Types['answer']>): Command {
    const { action, reason, from, to, events, storeFirst } = plan;
    const [watches, decidedFor] = [this.#watches, this.#subject];
    return {
      ...{ action, reason, from, to, events, storeFirst },
      isOutdated: () => action && watches.isOutdated?.(action),
      succeeded: (outcome) => {
        if (this.#subject !== decidedFor) return;
        this.#state = plan.state;
        if (!action && answer) watches.kept?.(answer);
        if (!action || !outcome) return;
        if (plan.claim) this.#claim = laterClaim(this.#claim, plan.claim, snapshot.nowMs);
        watches.acted?.(action, outcome);
        if (plan.requeue) this.#enqueue();
      },
      failed: (problem) => {
        if (this.#subject !== decidedFor) return;
        this.#state = this.#binding.kind.failed?.(snapshot, plan, problem, this.#stateTime()) ?? this.#state;
        if (action) watches.acted?.(action, undefined);
      },
    };
  }
}

/** For a policy that nothing constrains but its spec. */
export function reconcileKind<Policy extends PolicyObject, Types extends KindTypes>(
  binding: KindBinding<Policy, Types>,
  clocks: Clocks,
  policy: Policy,
  enqueue: Enqueue,
): Reconciler<Policy> {
  return new KindReconciler({ binding, clocks }, policy, enqueue);
}

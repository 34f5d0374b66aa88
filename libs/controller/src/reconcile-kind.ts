import type { Plain } from '@tideline/contracts';
import type { Outcome } from '@tideline/contracts/actuator';
import type { Claim, PolicyObject, PolicyStatus } from '@tideline/api/schema';
import { clampToPast, dateInstants, shiftInstants, type DatedInstants } from '@tideline/scaling';
import type { Action, ConditionState, KindTypes, Plan, Problem, ScalingKind, Snapshot } from '@tideline/scaling';
import type { Clock } from '@tideline/timing';
import { decodeCheckpoint, encodeCheckpoint } from './checkpoint.ts';
import { laterClaim, NO_CLAIM, restoredClaim } from './claims/index.ts';
import type { Command, DecisionTask, Enqueue, Interruption, KindView, Reconciler } from './reconciler.ts';
import { partsOf, withProblem } from './status.ts';

/** What the observer watches and reads for one policy. It keeps no scaling state: that is the pure kind's. */
export interface PolicyWatches<Policy, Types extends KindTypes> {
  update(policy: Policy): void;
  read(): Interruption | { next: 'decide'; input: Types['input']; decider?: string | undefined };
  /** See `Reconciler.canWait`. */
  canWait?(): boolean;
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

export interface Clocks {
  clock: Clock;
  /** The sum of the wall clock's steps so far. */
  clockSteps: () => number;
}

const claimOf = ({ status }: PolicyObject): Claim | undefined => (status as { claim?: Claim } | undefined)?.claim;

/** Holds one policy's state, checkpoint and claim, and takes it through its kind's pure functions. */
export function reconcileKind<Policy extends PolicyObject, Types extends KindTypes>(
  binding: KindBinding<Policy, Types>,
  { clock, clockSteps }: Clocks,
  first: Policy,
  enqueue: Enqueue,
): Reconciler<Policy> {
  const { kind } = binding;
  let subject = binding.subjectOf?.(first);
  let steppedMs = clockSteps();
  let dated: DatedInstants = new Map();
  let claim = restoredClaim(claimOf(first), clock.now()) ?? NO_CLAIM;
  // They stand until the first decision.
  let storedConditions: ConditionState[] = [];
  let state = restore(first, binding.storedStatus ? binding.storedStatus(first) : (first.status as PolicyStatus));
  const watches = binding.watch(first, enqueue, () => kind.checkpoint?.of(state));

  function restore(policy: Policy, stored: PolicyStatus | undefined): Types['state'] {
    const { fields, conditions, checkpoint } = partsOf(stored ?? {});
    const saved = kind.checkpoint && decodeCheckpoint(kind.checkpoint.schema, checkpoint);
    storedConditions = conditions;
    return kind.restore({ ...fields, ...binding.fixedFields?.(policy) }, saved && clampToPast(saved, clock.now()));
  }

  // The present as the state has it, which follows a step of the clock only between evaluations.
  const stateTime = (): number => clock.now() - clockSteps() + steppedMs;

  function followClock(): void {
    const byMs = clockSteps() - steppedMs;
    if (byMs === 0) return;
    steppedMs += byMs;
    [state, claim] = shiftInstants([state, claim], byMs);
  }

  function onOwnClock(input: Types['input'], nowMs: number): Types['input'] {
    if (!kind.clusterInstants || (steppedMs === 0 && dated.size === 0)) return input;
    const result = dateInstants(input, kind.clusterInstants, dated, { nowMs, steppedMs });
    dated = result.dated;
    return result.input;
  }

  function commandOf(snapshot: Snapshot<Types>, plan: Plan<Types>, answer?: Plain<Types['answer']>): Command {
    const { action, reason, from, to, events, storeFirst } = plan;
    const decidedFor = subject;
    return {
      ...{ action, reason, from, to, events, storeFirst },
      isOutdated: () => action && watches.isOutdated?.(action),
      succeeded(outcome) {
        if (subject !== decidedFor) return;
        state = plan.state;
        if (!action && answer) watches.kept?.(answer);
        if (!action || !outcome) return;
        if (plan.claim) claim = laterClaim(claim, plan.claim, snapshot.nowMs);
        watches.acted?.(action, outcome);
        if (plan.requeue) enqueue();
      },
      failed(problem) {
        if (subject !== decidedFor) return;
        state = kind.failed?.(snapshot, plan, problem, stateTime()) ?? state;
        if (action) watches.acted?.(action, undefined);
      },
    };
  }

  function decisionOf(snapshot: Snapshot<Types>, decider: string | undefined): DecisionTask {
    return {
      next: 'decide',
      question: { case: kind.field, value: snapshot.question } as DecisionTask['question'],
      decider,
      requeueAtMs: snapshot.requeueAtMs,
      plan({ kind: answered, reasons }) {
        if (answered.case !== kind.field) return { objection: `it has no ${kind.field} field` };
        const answer = answered.value as Plain<Types['answer']>;
        const objection = kind.objection(snapshot, answer);
        return objection === undefined
          ? commandOf(snapshot, kind.plan(snapshot, { answer, reasons }), answer)
          : { objection };
      },
      withoutDecider() {
        const plan = kind.withoutDecider(snapshot);
        return plan && commandOf(snapshot, plan);
      },
    };
  }

  return {
    update(policy) {
      const next = binding.subjectOf?.(policy);
      if (next !== subject) [subject, state] = [next, restore(policy, undefined)];
      const stored = claimOf(policy);
      // By our own clock, since the actuator's may differ.
      if (stored) claim = laterClaim(claim, stored, stateTime());
      watches.update(policy);
    },
    canWait: () => watches.canWait?.() ?? false,
    observe(nowMs) {
      followClock();
      const read = watches.read();
      if (read.next !== 'decide') return read;
      const input = onOwnClock(read.input, nowMs);
      const observed = kind.observe(state, input, { nowMs, claim });
      state = observed.state;
      if (observed.blocked) return { next: 'report', problem: observed.blocked, requeueAtMs: observed.requeueAtMs };
      return decisionOf({ ...observed, input, nowMs, claim }, read.decider);
    },
    status() {
      const status = kind.status(state);
      const added = watches.conditions?.() ?? [];
      const own = status.conditions ?? storedConditions.filter(({ type }) => !added.some((one) => one.type === type));
      const failing = own.some(({ type, status: holds }) => type === 'Ready' && holds === 'False');
      const impairment = failing && !status.progressing ? undefined : watches.impairment?.();
      return {
        ...status,
        progressing: status.progressing === true && !impairment,
        conditions: withProblem([...own, ...added], impairment),
        checkpoint: kind.checkpoint && encodeCheckpoint(kind.checkpoint.schema, kind.checkpoint.of(state)),
      };
    },
    view: () => watches.view(state),
    close: () => {
      watches.close();
    },
  };
}

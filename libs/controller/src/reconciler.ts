import type { Plain } from '@tideline/contracts';
import type { Outcome } from '@tideline/contracts/actuator';
import type { Answer, Question } from '@tideline/contracts/decider';
import type { PolicyView } from '@tideline/contracts/views';
import type { PolicyObject } from '@tideline/api/schema';
import type { Store } from '@tideline/kube';
import type { Change, ConditionState, KindStatus, Problem } from '@tideline/scaling';

/** The part of a store that the controller needs, so that a kind can also offer translated objects. */
export interface PolicyStore<Policy> extends Pick<
  Store<Policy>,
  'get' | 'subscribe' | 'synced' | 'fresh' | 'error' | 'onHealth'
> {
  /** It may leave out those whose shard key is not `wanted`, where that saves work. */
  values(wanted?: (shardKey: string) => boolean): Iterable<Policy>;
}

/** One kind of policy as the controller sees it. The controller owns sharding, timers, retries, status and Events. */
export interface ControlledKind<Policy extends PolicyObject = PolicyObject> {
  kind: string;
  /** Its API group, for authorising callers. Defaults to Tideline's own. */
  group?: string;
  policies: PolicyStore<Policy>;
  /** Evaluate and show, but never call the actuator. */
  silent?: boolean;
  /** Starts on a policy that this observer owns. */
  open(policy: Policy, enqueue: Enqueue): Reconciler<Policy>;
  close(): void;
}

/** Asks for an evaluation. Calls merge, and an evaluation never overlaps another of the same policy. */
export type Enqueue = (trigger?: Trigger) => void;

export interface Trigger {
  /** The read that brought the news. It becomes the first span of the trace. */
  read?: SourceRead;
  /** Likely to change the status, so the evaluation is traced from the start, and does not wait for a retry. */
  notable?: boolean;
  /** Only the view has changed, and the decision is known to stand. Its listeners are told, without an evaluation. */
  viewOnly?: boolean;
  /** The trace context of the caller who brought the news. The evaluation links to it. */
  traceparent?: string | undefined;
}

export interface SourceRead {
  signal: string;
  source: string;
  /** What caused the read, such as `poll`. */
  cause: string;
  startedAtMs: number;
  finishedAtMs: number;
  value: number | undefined;
  error: string | undefined;
  /** A trace that the evaluation should join. */
  traceparent?: string | undefined;
}

export type KindView = Pick<Plain<PolicyView>, 'capacity' | 'signals' | 'pipeline' | 'pool' | 'budget' | 'shadow'>;

/** Drives one policy. `reconcileKind` makes one of a pure kind and its watches; others only wrap that. */
export interface Reconciler<Policy extends PolicyObject = PolicyObject> {
  /** The object changed, perhaps only in its status. The controller enqueues it for any other change. */
  update(policy: Policy): void;
  /** Asked until its first full evaluation: whether nothing seen so far suggests that it must grow. Only a guess. */
  canWait?(): boolean;
  /** Until when the decider's last answer stands by what has been read since, whatever deadline came with it. */
  standsUntilMs?(): number | undefined;
  observe(nowMs: number): Task;
  /** After each evaluation. A Problem replaces its Ready condition. */
  status(): ReconciledStatus;
  view(): KindView;
  close(): void;
}

export interface ReconciledStatus extends KindStatus {
  conditions: ConditionState[];
  checkpoint: string | undefined;
  /** The status is someone else's to write for now. It is only shown, and just the command's own Events are recorded. */
  withheld?: boolean;
}

/** Something other than a decision. */
export type Interruption =
  /** Not enough is known yet. The policy is enqueued when it is. */
  | { next: 'wait' }
  /** The policy is enqueued when the problem may be over. */
  | { next: 'report'; problem: Problem; requeueAtMs?: number | undefined }
  /** There is nothing to decide, only something to do. */
  | { next: 'act'; command: Command };

export interface DecisionTask {
  next: 'decide';
  question: Plain<Question>['kind'];
  /** A decider that the operator registered; the default one when absent. */
  decider: string | undefined;
  /** The command for an answer, or why the answer must not be used. */
  plan(answer: Plain<Answer>): Command | { objection: string };
  withoutDecider(): Command | undefined;
  requeueAtMs: number | undefined;
}

export type Task = Interruption | DecisionTask;

export interface Command extends Change {
  /** In place of the decider's. */
  reasons?: Plain<Answer>['reasons'];
  /** A last look before the action. If it is outdated, the policy has been enqueued again. */
  isOutdated?(): Promise<boolean> | undefined;
  /** Called when there is no action, or it succeeded. */
  succeeded?(outcome?: Plain<Outcome>): void;
  /** Called instead when the action was refused or its outcome is unknown. Another evaluation follows. */
  failed?(problem: Problem): void;
}

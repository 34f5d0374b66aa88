import { isDeepStrictEqual } from 'node:util';
import type { Plain } from '@tideline/contracts';
import type { PolicyRef } from '@tideline/contracts/evaluation';
import type { DecisionRecord, PolicyView } from '@tideline/contracts/views';
import type { PolicyObject } from '@tideline/api/schema';
import { clip } from '@tideline/scaling';
import { errorMessage } from '@tideline/telemetry';
import { THROTTLED, THROTTLED_FOR_MS } from './decider-time.ts';
import { DECISION_LIFE_MS, type Engine } from './engine.ts';
import { evaluate, type Attempt, type Evaluation } from './evaluate.ts';
import { beginTrace } from './evaluation-trace.ts';
import type {
  ControlledKind,
  KindView,
  ReconciledStatus,
  Reconciler,
  SourceRead,
  Task,
  Trigger,
} from './reconciler.ts';
import { partsOf, reportedPart, statesOf } from './status.ts';
import { StatusWriter } from './status-writer.ts';
import type { Requeue, WorkQueue } from './work-queue.ts';

/** One policy that this observer owns: it is evaluated whenever something changes or a deadline comes. */
export interface PolicyLoop {
  readonly policy: PolicyObject;
  readonly ref: Plain<PolicyRef>;
  update(policy: PolicyObject): void;
  enqueue(trigger?: Trigger): void;
  /** For the work queue. It never rejects. */
  evaluate(): Promise<Requeue>;
  /** For the work queue, at a deadline: a later one, if the last evaluation stands until then. */
  postpone(): number | undefined;
  view(): Plain<PolicyView>;
  history(): Plain<DecisionRecord>[];
  /** Its count multiplied by time, since this observer took it on. */
  usedSeconds(): number;
  /** Delivers the status that is still waiting. */
  flush(): Promise<void>;
  close(): void;
}

export interface LoopContext extends Engine {
  queue: WorkQueue<PolicyLoop>;
  onEvaluation(loop: PolicyLoop, changed: boolean): void;
}

// Losing a race now and then is normal; losing every time is a fault that the user should see.
const QUIET_SUPERSESSIONS = 8;
// A deadline that is not in the future would otherwise make a busy loop.
const OVERDUE_DELAY_MS = 1000;
const MAX_CALLERS = 32;
const NONE: readonly never[] = [];
const LOG_LEVELS = { acted: 'info', failed: 'warn', blocked: 'warn', unchanged: 'debug', superseded: 'debug' } as const;

function refOf(kind: string, { metadata }: PolicyObject): Plain<PolicyRef> {
  const { namespace = '', name, uid, generation = 0 } = metadata;
  return { kind, namespace, name, uid, generation };
}

function inputsOf({ spec, metadata, status }: PolicyObject): unknown[] {
  const { generation, annotations, finalizers, deletionTimestamp } = metadata;
  const { claim } = (status ?? {}) as { claim?: unknown };
  return [spec, generation, annotations, finalizers, deletionTimestamp, claim];
}

function account(
  { metrics, telemetry }: Engine,
  { ref, trace }: Attempt,
  evaluation: Evaluation,
  view: KindView | undefined,
): void {
  const { outcome, command, problem } = evaluation;
  metrics.evaluations.add(1, { kind: ref.kind, outcome });
  if (outcome === 'acted') metrics.reaction.record((trace.endedAtMs - trace.startedAtMs) / 1000, { kind: ref.kind });
  trace.finish(ref, evaluation);
  if (!trace.kept) return;
  const decision = { from: command?.from, to: command?.to, reason: command?.reason };
  const values = Object.fromEntries(view?.signals.map(({ name, reading }) => [name, reading?.value ?? null]) ?? []);
  const reasons = evaluation.reasons.map(({ message }) => clip(message));
  telemetry.log[LOG_LEVELS[outcome]](
    { policy: ref, outcome, ...decision, values, reasons, problem, traceId: trace.traceId },
    'evaluated',
  );
}

function requeueAfter(task: Task, { problem, outcome, askAgainAtMs = Infinity }: Evaluation, nowMs: number): Requeue {
  if (problem && outcome !== 'blocked') return 'retry';
  const atMs = Math.min(askAgainAtMs, ('requeueAtMs' in task ? task.requeueAtMs : undefined) ?? Infinity);
  return { atMs: atMs > nowMs ? atMs : nowMs + OVERDUE_DELAY_MS };
}

const hasScaled = ({ outcome, command }: Evaluation): boolean =>
  outcome === 'acted' && command?.action?.case === 'scale';

// Nothing else would tell the user why such a policy does nothing.
function thrown(error: unknown): Evaluation {
  return { outcome: 'failed', problem: { reason: 'EvaluationFailed', message: errorMessage(error) }, reasons: [] };
}

class Loop implements PolicyLoop {
  readonly #context: LoopContext;
  readonly #kind: ControlledKind;
  readonly #writer: StatusWriter;
  #policy: PolicyObject;
  #reads: readonly SourceRead[] = NONE;
  // The trace contexts of callers whose news no evaluation has yet carried through.
  #callers: readonly string[] = NONE;
  #notable = true;
  #closed = false;
  // After a restart or a handover, a policy whose status is up to date may wait behind those that must grow.
  #adopting: boolean;
  #justScaled = false;
  #throttledUntilMs = 0;
  // The last evaluation's first deadline apart from the decider's. 0 if it left anything to do.
  #ownDeadlineMs = 0;
  #usage = { seconds: 0, count: 0, sinceMs: 0 };
  // Absent while another installation has the policy, so that its sources are not read twice.
  #reconciler: Reconciler | undefined;

  constructor(context: LoopContext, kind: ControlledKind, policy: PolicyObject) {
    this.#context = context;
    this.#kind = kind;
    this.#policy = policy;
    this.#adopting = reportedPart(policy.status).observedGeneration === policy.metadata.generation;
    this.#writer = new StatusWriter(context, policy, kind.silent ?? false, this.enqueue);
    // At once, so that rivals for one target have all been entered before the first of them is evaluated.
    if (this.#mayServe()) this.#reconciler = kind.open(policy, this.enqueue);
    this.enqueue();
  }

  get policy(): PolicyObject {
    return this.#policy;
  }

  get ref(): Plain<PolicyRef> {
    return refOf(this.#kind.kind, this.#policy);
  }

  readonly enqueue = (trigger: Trigger = {}): void => {
    const { read, traceparent, notable = false, viewOnly } = trigger;
    if (viewOnly) {
      this.#context.onEvaluation(this, false);
      return;
    }
    if (read) this.#reads = [...this.#reads.filter(({ signal }) => signal !== read.signal), read];
    if (traceparent) this.#callers = [...new Set([...this.#callers, traceparent])].slice(-MAX_CALLERS);
    this.#notable ||= notable;
    if (!this.#closed) this.#addToQueue();
  };

  update(next: PolicyObject): void {
    const changed = !isDeepStrictEqual(inputsOf(this.#policy), inputsOf(next));
    this.#policy = next;
    this.#reconciler?.update(next);
    this.#writer.others.saw(next);
    this.#adopting &&= !changed;
    if (changed) this.enqueue({ notable: true });
  }

  evaluate(): Promise<Requeue> {
    if (this.#givesWayToWave()) return Promise.resolve('unchanged');
    return this.#evaluateOnce().catch((error: unknown) => {
      this.#context.telemetry.log.error({ policy: this.ref, error: errorMessage(error) }, 'an evaluation threw');
      return 'retry';
    });
  }

  postpone(): number | undefined {
    const atMs = Math.min(this.#ownDeadlineMs, this.#reconciler?.standsUntilMs?.() ?? 0);
    return atMs > this.#context.clock.now() ? atMs : undefined;
  }

  view(): Plain<PolicyView> {
    return {
      policy: this.ref,
      observer: this.#context.identity,
      ...(this.#reconciler?.view() ?? { signals: [] }),
      dryRun: (this.#policy.spec as { dryRun?: boolean }).dryRun,
      conditions: statesOf(this.#writer.conditions),
      latest: this.#writer.latest,
      nextEvaluationAtMs: this.#context.queue.dueAtMs(this),
    };
  }

  history(): Plain<DecisionRecord>[] {
    return this.#writer.history;
  }

  usedSeconds(): number {
    const { seconds, count, sinceMs } = this.#usage;
    return seconds + (count * (this.#context.clock.monotonic() - sinceMs)) / 1000;
  }

  flush(): Promise<void> {
    return this.#writer.flush();
  }

  close(): void {
    this.#closed = true;
    this.#context.queue.forget(this);
    this.#writer.close();
    this.#reconciler?.close();
  }

  #addToQueue(): void {
    const { queue } = this.#context;
    if (this.#adopting && this.#reconciler?.canWait?.()) queue.addBehind(this);
    else queue.add(this, this.#notable);
  }

  /** A watch shows each write, and the evaluation that follows can wait for the scale-ups that are still to be made. */
  #givesWayToWave(): boolean {
    const { reports, queue } = this.#context;
    const hasNews = this.#notable || this.#reads.length + this.#callers.length > 0;
    const isEcho = this.#justScaled && !hasNews && queue.dueAtMs(this) !== undefined;
    this.#justScaled = false;
    const end = isEcho ? reports.endOfWave(this.#policy.metadata.namespace ?? '') : undefined;
    void end?.then(() => {
      this.enqueue();
    });
    return end !== undefined;
  }

  #mayServe(): boolean {
    const { role } = this.#writer.others;
    return role === undefined || role === 'keeping';
  }

  #observe(nowMs: number): Task {
    const { condition } = this.#writer.others;
    if (this.#mayServe() || !condition)
      return (this.#reconciler ??= this.#kind.open(this.#policy, this.enqueue)).observe(nowMs);
    this.#reconciler?.close();
    this.#reconciler = undefined;
    return { next: 'report', problem: { reason: condition.reason, message: condition.message } };
  }

  #status(): ReconciledStatus {
    const own = this.#reconciler?.status() ?? partsOf(reportedPart(this.#policy.status));
    const throttled =
      this.#context.clock.monotonic() < this.#throttledUntilMs &&
      !own.conditions.some(({ type }) => type === THROTTLED.type);
    return throttled ? { ...own, conditions: [...own.conditions, THROTTLED] } : own;
  }

  #begin(fence: Attempt['fence'], nowMs: number): Attempt {
    const { ref } = this;
    const { spec } = this.#policy;
    const trace = beginTrace(this.#context, this.#reads, this.#notable, this.#callers);
    [this.#reads, this.#notable] = [NONE, false];
    return {
      ...{ ref, fence, nowMs, silent: this.#kind.silent ?? false, trace },
      isOvertaken: () =>
        this.#closed ||
        ref.generation !== (this.#policy.metadata.generation ?? 0) ||
        !isDeepStrictEqual(spec, this.#policy.spec),
      ensureStored: (fields) => this.#writer.ensureStored({ ref, trace, nowMs }, fields, () => this.#status()),
    };
  }

  #record(attempt: Attempt, evaluation: Evaluation): void {
    const { outcome, problem } = evaluation;
    const quiet = outcome === 'superseded' && (!problem || this.#context.queue.failures(this) < QUIET_SUPERSESSIONS);
    if (this.#closed || quiet) return;
    const status = this.#status();
    this.#adopting &&= status.provisional === true;
    this.#context.onEvaluation(this, this.#writer.record(attempt, evaluation, status));
  }

  #finish(attempt: Attempt, evaluation: Evaluation): void {
    const context = this.#context;
    const view = this.#reconciler?.view();
    this.#justScaled = hasScaled(evaluation);
    this.#record(attempt, evaluation);
    const count = view?.capacity?.current ?? 0;
    this.#usage = { seconds: this.usedSeconds(), count, sinceMs: context.clock.monotonic() };
    account(context, attempt, evaluation, view);
  }

  #noteDeadline(task: Task, { outcome, problem }: Evaluation): void {
    const throttled = this.#context.clock.monotonic() < this.#throttledUntilMs;
    if (task.next === 'decide' && outcome === 'unchanged' && !problem && !throttled)
      this.#ownDeadlineMs = task.requeueAtMs ?? Infinity;
  }

  async #evaluateOnce(): Promise<Requeue> {
    const { clock, deciderTime, membership } = this.#context;
    this.#ownDeadlineMs = 0;
    const waitMs = deciderTime.waitMs(this.#policy.metadata.namespace ?? '');
    if (waitMs > 0) {
      this.#throttledUntilMs = clock.monotonic() + 2 * waitMs + THROTTLED_FOR_MS;
      // At random, so that the namespace's policies take turns.
      return { atMs: clock.now() + waitMs * (1 + Math.random()) };
    }
    // Taken before observing, so that a process frozen anywhere below wakes up holding an expired fence.
    const fence = membership.fence(DECISION_LIFE_MS);
    const nowMs = clock.now();
    let attempt: Attempt | undefined;
    try {
      const task = this.#observe(nowMs);
      if (task.next === 'wait') return 'unchanged';
      attempt = this.#begin(fence, nowMs);
      const linked = this.#callers;
      const evaluation = await evaluate(this.#context, attempt, task);
      if (linked.length > 0 && evaluation.outcome !== 'superseded' && evaluation.outcome !== 'failed')
        this.#callers = this.#callers.filter((caller) => !linked.includes(caller));
      this.#finish(attempt, evaluation);
      if (evaluation.deferred) this.enqueue();
      this.#noteDeadline(task, evaluation);
      return requeueAfter(task, evaluation, nowMs);
    } catch (error) {
      this.#finish(attempt ?? this.#begin(fence, nowMs), thrown(error));
      return 'retry';
    }
  }
}

export function startPolicyLoop(context: LoopContext, kind: ControlledKind, policy: PolicyObject): PolicyLoop {
  return new Loop(context, kind, policy);
}

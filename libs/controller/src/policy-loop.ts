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
import { openStatusWriter } from './status-writer.ts';
import type { Requeue, WorkQueue } from './work-queue.ts';

/** One policy that this observer owns: it is evaluated whenever something changes or a deadline comes. */
export interface PolicyLoop {
  readonly policy: PolicyObject;
  readonly ref: Plain<PolicyRef>;
  update(policy: PolicyObject): void;
  enqueue(trigger?: Trigger): void;
  /** For the work queue. It never rejects. */
  evaluate(): Promise<Requeue>;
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

// Nothing else would tell the user why such a policy does nothing.
function thrown(error: unknown): Evaluation {
  return { outcome: 'failed', problem: { reason: 'EvaluationFailed', message: errorMessage(error) }, reasons: [] };
}

export function startPolicyLoop(context: LoopContext, kind: ControlledKind, first: PolicyObject): PolicyLoop {
  const { clock, queue } = context;
  const silent = kind.silent ?? false;
  let policy = first;
  let reads: SourceRead[] = [];
  // The trace contexts of callers whose news no evaluation has yet carried through.
  let callers: string[] = [];
  let notable = true;
  let closed = false;
  // After a restart or a handover, a policy whose status is up to date may wait behind those that must grow.
  let adopting = reportedPart(first.status).observedGeneration === first.metadata.generation;
  let throttledUntilMs = 0;
  let usage = { seconds: 0, count: 0, sinceMs: 0 };
  // Absent while another installation has the policy, so that its sources are not read twice.
  let reconciler: Reconciler | undefined;

  function enqueue(trigger?: Trigger): void {
    if (trigger?.viewOnly) {
      context.onEvaluation(loop, false);
      return;
    }
    const read = trigger?.read;
    if (read) reads = [...reads.filter(({ signal }) => signal !== read.signal), read];
    if (trigger?.traceparent) callers = [...new Set([...callers, trigger.traceparent])].slice(-MAX_CALLERS);
    notable ||= trigger?.notable ?? false;
    if (!closed) addToQueue();
  }

  function addToQueue(): void {
    if (adopting && (reconciler?.canWait?.() ?? false)) queue.addBehind(loop);
    else queue.add(loop, notable);
  }

  function mayServe(): boolean {
    return writer.others.role === undefined || writer.others.role === 'keeping';
  }

  function observe(nowMs: number): Task {
    const { condition } = writer.others;
    if (mayServe() || !condition) return (reconciler ??= kind.open(policy, enqueue)).observe(nowMs);
    reconciler?.close();
    reconciler = undefined;
    return { next: 'report', problem: { reason: condition.reason, message: condition.message } };
  }

  function status(): ReconciledStatus {
    const own = reconciler?.status() ?? partsOf(reportedPart(policy.status));
    const throttled =
      clock.monotonic() < throttledUntilMs && !own.conditions.some(({ type }) => type === THROTTLED.type);
    return throttled ? { ...own, conditions: [...own.conditions, THROTTLED] } : own;
  }

  function begin(fence: Attempt['fence'], nowMs: number): Attempt {
    const ref = refOf(kind.kind, policy);
    const { spec } = policy;
    const trace = beginTrace(context, reads, notable, callers);
    [reads, notable] = [[], false];
    return {
      ...{ ref, fence, nowMs, silent, trace },
      isOvertaken: () =>
        closed || ref.generation !== (policy.metadata.generation ?? 0) || !isDeepStrictEqual(spec, policy.spec),
      ensureStored: (fields) => writer.ensureStored({ ref, trace, nowMs }, fields, status),
    };
  }

  const usedSeconds = (): number => usage.seconds + (usage.count * (clock.monotonic() - usage.sinceMs)) / 1000;

  function finish(attempt: Attempt, evaluation: Evaluation): void {
    const quiet =
      evaluation.outcome === 'superseded' && (!evaluation.problem || queue.failures(loop) < QUIET_SUPERSESSIONS);
    const view = reconciler?.view();
    if (!closed && !quiet) {
      const current = status();
      adopting &&= current.provisional === true;
      context.onEvaluation(loop, writer.record(attempt, evaluation, current));
    }
    usage = { seconds: usedSeconds(), count: view?.capacity?.current ?? 0, sinceMs: clock.monotonic() };
    account(context, attempt, evaluation, view);
  }

  async function evaluateOnce(): Promise<Requeue> {
    const waitMs = context.deciderTime.waitMs(policy.metadata.namespace ?? '');
    if (waitMs > 0) {
      throttledUntilMs = clock.monotonic() + 2 * waitMs + THROTTLED_FOR_MS;
      // At random, so that the namespace's policies take turns.
      return { atMs: clock.now() + waitMs * (1 + Math.random()) };
    }
    // Taken before observing, so that a process frozen anywhere below wakes up holding an expired fence.
    const fence = context.membership.fence(DECISION_LIFE_MS);
    const nowMs = clock.now();
    let attempt: Attempt | undefined;
    try {
      const task = observe(nowMs);
      if (task.next === 'wait') return 'unchanged';
      attempt = begin(fence, nowMs);
      const linked = callers;
      const evaluation = await evaluate(context, attempt, task);
      if (evaluation.outcome !== 'superseded' && evaluation.outcome !== 'failed')
        callers = callers.filter((caller) => !linked.includes(caller));
      finish(attempt, evaluation);
      if (evaluation.deferred) enqueue();
      return requeueAfter(task, evaluation, nowMs);
    } catch (error) {
      finish(attempt ?? begin(fence, nowMs), thrown(error));
      return 'retry';
    }
  }

  const writer = openStatusWriter(context, first, silent, () => {
    enqueue({ notable: true });
  });
  const loop: PolicyLoop = {
    get policy() {
      return policy;
    },
    get ref() {
      return refOf(kind.kind, policy);
    },
    update(next) {
      const changed = !isDeepStrictEqual(inputsOf(policy), inputsOf(next));
      policy = next;
      reconciler?.update(next);
      writer.others.saw(next);
      adopting &&= !changed;
      if (changed) enqueue({ notable: true });
    },
    enqueue,
    evaluate: () =>
      evaluateOnce().catch((error: unknown) => {
        context.telemetry.log.error({ policy: loop.ref, error: errorMessage(error) }, 'an evaluation threw');
        return 'retry';
      }),
    view: () => ({
      policy: loop.ref,
      observer: context.identity,
      ...(reconciler?.view() ?? { signals: [] }),
      dryRun: (policy.spec as { dryRun?: boolean }).dryRun,
      conditions: statesOf(writer.conditions),
      latest: writer.latest,
      nextEvaluationAtMs: queue.dueAtMs(loop),
    }),
    history: () => writer.history,
    usedSeconds,
    flush: () => writer.flush(),
    close() {
      closed = true;
      queue.forget(loop);
      writer.close();
      reconciler?.close();
    },
  };
  // At once, so that rivals for one target have all been entered before the first of them is evaluated.
  if (mayServe()) reconciler = kind.open(first, enqueue);
  enqueue();
  return loop;
}

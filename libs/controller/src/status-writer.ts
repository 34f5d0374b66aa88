import { isDeepStrictEqual } from 'node:util';
import type { Plain } from '@tideline/contracts';
import type { PolicyRef } from '@tideline/contracts/evaluation';
import type { DecisionRecord } from '@tideline/contracts/views';
import type { PolicyObject, PolicyStatus } from '@tideline/api/schema';
import type { ConditionState, Problem, ScalingEvent } from '@tideline/scaling';
import { sleep } from '@tideline/timing';
import type { Engine } from './engine.ts';
import type { Evaluation } from './evaluate.ts';
import type { EvaluationTrace } from './evaluation-trace.ts';
import { readinessEvents } from './events.ts';
import { OtherWriters, type OwnWrites } from './other-writers.ts';
import type { Enqueue, ReconciledStatus } from './reconciler.ts';
import { Reporter } from './reporter.ts';
import {
  composeStatus,
  lastDecisionOf,
  problemIn,
  reportedPart,
  sameButForFigures,
  withProblem,
  storedDecision,
} from './status.ts';

interface Occasion {
  ref: Plain<PolicyRef>;
  trace: EvaluationTrace;
  nowMs: number;
}

const HISTORY_LENGTH = 20;
// Errors quote times and ports, which would otherwise make a write of each retry of a long outage.
const REWORD_AFTER_MS = 600_000;
// A workload that needs to grow must not wait long for its status.
const STORE_FIRST_MS = 2000;

function recordOf({ command, problem, reasons, outcome }: Evaluation, nowMs: number): Plain<DecisionRecord> {
  return {
    decidedAtMs: nowMs,
    from: command?.from,
    to: command?.to,
    acted: outcome === 'acted',
    reason: problem?.reason ?? command?.reason ?? '',
    reasons: problem ? [...reasons, { code: problem.reason, message: problem.message, values: {} }] : reasons,
    traceId: '',
  };
}

/** Some changes take several actions, as a node's removal does. Only the first has an Event, and is a decision. */
function continues({ outcome, command }: Evaluation, history: Plain<DecisionRecord>[]): boolean {
  if (outcome !== 'acted' || !command || command.from === command.to || command.events?.length !== 0) return false;
  const { from, to, reason } = history.find(({ acted }) => acted) ?? {};
  return from === command.from && to === command.to && reason === command.reason;
}

function includes(status: object, fields: object): boolean {
  return Object.entries(fields).every(([name, value]) => (status as Record<string, unknown>)[name] === value);
}

const asksForEvents = ({ command }: Evaluation): boolean => Boolean(command?.events?.length);

/** What one policy has said: its status and Events in the cluster, and its recent decisions in memory. */
export class StatusWriter implements OwnWrites {
  readonly reporter: Reporter;
  readonly others: OtherWriters;
  /** What the cluster has, or will have once the reporter is done. */
  reported: PolicyStatus;
  conditions: readonly ConditionState[];
  latest: Plain<DecisionRecord> | undefined;
  /** Evaluations that changed something, newest first. */
  history: Plain<DecisionRecord>[];
  readonly #engine: Engine;
  readonly #neverWrites: boolean;
  readonly #enqueue: Enqueue;
  #problem: Problem | undefined;
  #lastWritten: PolicyStatus;
  #withheld = false;

  /** `enqueue` is called when someone else's write calls for an evaluation. */
  constructor(engine: Engine, first: PolicyObject, silent: boolean, enqueue: Enqueue) {
    this.#engine = engine;
    this.#neverWrites = silent;
    this.#enqueue = enqueue;
    this.#lastWritten = this.reported = reportedPart(first.status);
    this.conditions = this.reported.conditions ?? [];
    this.#problem = problemIn(this.conditions);
    const stored = storedDecision(this.reported);
    this.history = stored ? [stored] : [];
    this.reporter = new Reporter(engine, (resourceVersion) => {
      if (!this.reporter.busy) this.#lastWritten = this.reported;
      this.others.wrote(resourceVersion);
    });
    this.others = new OtherWriters(engine, first, this);
  }

  get silent(): boolean {
    return this.#neverWrites || this.#withheld;
  }

  landed(stored: PolicyStatus): void {
    if (this.#lastWritten === this.reported) this.#lastWritten = stored;
    this.reported = stored;
  }

  overwritten(stored?: PolicyStatus): void {
    if (stored) this.#lastWritten = this.reported = stored;
    this.#enqueue({ notable: true });
  }

  /** Returns whether the evaluation changed anything. If not, nothing is written. */
  record(occasion: Occasion, evaluation: Evaluation, given: ReconciledStatus): boolean {
    const { trace, ref, nowMs } = occasion;
    const { others } = this;
    this.#follow(given);
    const latest = (this.latest = recordOf(evaluation, nowMs));
    if (trace.kept) latest.traceId = trace.traceId;
    const eventful = latest.acted || asksForEvents(evaluation);
    if (given.provisional && !eventful && !evaluation.problem) return false;

    const conditions = (this.conditions = others.amend(withProblem(given.conditions, evaluation.problem)));
    if (others.role === 'standby') return false;
    const status = composeStatus(this.reported, { ...given, conditions }, ref.generation, nowMs);
    if (!eventful && !this.#isNews(status, nowMs)) return false;

    trace.keep();
    latest.traceId = trace.traceId;
    const isNew = !continues(evaluation, this.history);
    if (isNew) this.history = [latest].concat(this.history.slice(0, HISTORY_LENGTH - 1));
    const decided = { ...status, lastDecision: lastDecisionOf(latest) };
    this.#send(occasion, decided, this.#eventsOf(evaluation, given), eventful || others.role !== undefined);
    return isNew;
  }

  /** Undefined if the fields are stored already. Otherwise it stores the status, but waits only briefly for that. */
  ensureStored(occasion: Occasion, fields: object, status: () => ReconciledStatus): Promise<void> | undefined {
    return includes(this.#lastWritten, fields) || this.reporter.failing
      ? undefined
      : this.#storeNow(occasion, status());
  }

  flush(): Promise<void> {
    return this.reporter.flush();
  }

  close(): void {
    this.others.close();
    this.reporter.close();
  }

  #isNews(status: PolicyStatus, nowMs: number): boolean {
    const { reported } = this;
    if (isDeepStrictEqual(status, reported)) return false;
    const recent = Math.abs(nowMs - Date.parse(reported.lastDecision?.time ?? '')) < REWORD_AFTER_MS;
    return !(this.#problem && recent && sameButForFigures(status, reported));
  }

  #send({ ref, trace }: Occasion, status: PolicyStatus, events: ScalingEvent[], urgent: boolean): void {
    const important = urgent || status.observedGeneration !== this.reported.observedGeneration;
    this.reported = { ...status, installation: this.#engine.installation };
    if (this.#neverWrites || (this.#withheld && events.length === 0)) return;
    this.reporter.send({
      ref,
      status: this.#withheld ? undefined : this.reported,
      events,
      important,
      traceId: trace.traceId,
      traceparent: trace.traceparent(),
    });
  }

  #eventsOf({ command, problem: failure }: Evaluation, { progressing }: ReconciledStatus): ScalingEvent[] {
    // The installation that keeps a policy tells of the contest, not the one that asks about it.
    if (this.others.role === 'asking') return [];
    if (this.#withheld) return command?.events ?? [];
    const before = this.#problem;
    this.#problem = progressing && !failure && !this.others.condition ? undefined : problemIn(this.conditions);
    return [...(command?.events ?? []), ...readinessEvents(before, this.#problem)];
  }

  #follow(given: ReconciledStatus): void {
    if (this.#withheld === (given.withheld ?? false)) return;
    this.#withheld = !this.#withheld;
    this.reporter.withdraw();
    // What was only shown has not been stored, and what was stored is out of date.
    [this.reported, this.#lastWritten, this.#problem] = [{}, {}, undefined];
  }

  async #storeNow(occasion: Occasion, given: ReconciledStatus): Promise<void> {
    this.#follow(given);
    // Nothing has been decided yet, so the conditions and the generation stay as they are.
    const { observedGeneration, conditions: kept } = this.reported;
    const status = composeStatus(this.reported, { ...given, conditions: [] }, observedGeneration, occasion.nowMs);
    this.#send(occasion, { ...status, conditions: kept ?? [] }, [], true);
    const stored = new AbortController();
    await Promise.race([this.reporter.flush(), sleep(this.#engine.clock, STORE_FIRST_MS, stored.signal)]);
    stored.abort();
  }
}

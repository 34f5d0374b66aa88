import { setImmediate as nextTurn } from 'node:timers/promises';
import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { InvalidField, type Plain } from '@tideline/contracts';
import type { Answer, DecideRequest, DecideResponse, Question } from '@tideline/contracts/decider';
import { checkBatch, failureOf, RpcError } from '@tideline/rpc';
import { DEFERRED, isInstant } from '@tideline/scaling';
import { SCALING_KINDS } from '@tideline/scaling/kinds';
import { counter, errorMessage, parseTraceparent, type Telemetry } from '@tideline/telemetry';
import type { Clock } from '@tideline/timing';

type Decide = (request: Plain<DecideRequest>) => Promise<Plain<DecideResponse>>;

interface Decided extends Omit<Plain<Answer>, 'id'> {
  /** Whether the answer asks for a change. Such an evaluation is always traced. */
  acts: boolean;
}

// After this long a batch gives way to the other calls, so that a costly batch delays no cheap one.
const TIME_SLICE_MS = 1;
// An ordinary question takes a small part of this.
const ORDINARY_MS = 1;

function deferred({ id }: Plain<Question>): Plain<Answer> {
  return { id, reasons: [], kind: { case: 'failure', value: { code: DEFERRED, message: 'ask again' } } };
}

function decideOne({ kind: asked, decideAtMs }: Plain<Question>, clock: Clock): Decided {
  const nowMs = decideAtMs ?? clock.now();
  if (!isInstant(nowMs))
    throw new InvalidField('decideAtMs', 'give milliseconds since the Unix epoch, or leave it out');
  if (!asked.case) throw new InvalidField('kind', `set one of ${Object.keys(SCALING_KINDS).join(', ')}`);
  const kind = SCALING_KINDS[asked.case];
  try {
    const { answer, ...rest } = kind.decide(asked.value, nowMs);
    const answered = { case: asked.case, value: answer } as Decided['kind'];
    return { ...rest, kind: answered, acts: kind.changes(asked.value, answer) };
  } catch (error) {
    throw error instanceof InvalidField ? error.within(asked.case) : error;
  }
}

function recordSpan({ tracer }: Telemetry, question: Plain<Question>, decided: Decided, times: [number, number]): void {
  const parent = parseTraceparent(question.traceparent);
  if (!parent || !(parent.sampled || decided.acts)) return;
  const attributes = {
    'tideline.reason_codes': decided.reasons.map(({ code }) => code),
    'tideline.reasons': decided.reasons.map(({ message }) => message),
  };
  const span = tracer.startSpan(
    `decide ${question.kind.case ?? ''}`,
    { kind: SpanKind.SERVER, startTime: times[0], attributes },
    parent.context,
  );
  if (decided.kind.case === 'failure')
    span.setStatus({ code: SpanStatusCode.ERROR, message: decided.kind.value.message });
  span.end(times[1]);
}

export function createDecide(clock: Clock, telemetry: Telemetry): Decide {
  const questions = counter(telemetry.meter, 'tideline_questions_total');

  function failure(error: unknown, index: number): Decided {
    if (!(error instanceof InvalidField)) telemetry.log.error({ error: errorMessage(error) }, 'a decision threw');
    const value =
      error instanceof InvalidField
        ? {
            ...failureOf(error.within(`questions[${String(index)}]`)),
            violation: { field: error.field, description: error.problem },
          }
        : failureOf(error);
    return { reasons: [], kind: { case: 'failure', value }, acts: false };
  }

  function answer(question: Plain<Question>, index: number): Plain<Answer> {
    const startMs = clock.now();
    let decided: Decided;
    try {
      decided = decideOne(question, clock);
    } catch (error) {
      decided = failure(error, index);
    }
    const result = decided.kind.case === 'failure' ? 'failed' : 'answered';
    questions.add(1, { kind: question.kind.case ?? 'none', result });
    // After the reply has left.
    setImmediate(recordSpan, telemetry, question, decided, [startMs, clock.now()]);
    return { id: question.id, reasons: decided.reasons, askAgainAtMs: decided.askAgainAtMs, kind: decided.kind };
  }

  async function answerAll({ questions: batch, excessLimitMs }: Plain<DecideRequest>): Promise<Plain<Answer>[]> {
    const answers: Plain<Answer>[] = [];
    let [sliceMs, excessMs] = [0, 0];
    for (const [index, question] of batch.entries()) {
      if (excessMs > (excessLimitMs ?? Infinity)) return [...answers, ...batch.slice(index).map(deferred)];
      if (sliceMs > TIME_SLICE_MS) sliceMs = await nextTurn(0);
      const { case: field, value } = question.kind;
      if (field) await SCALING_KINDS[field].prepare?.(value);
      const startMs = clock.monotonic();
      const answered = answer(question, index);
      const tookMs = clock.monotonic() - startMs;
      sliceMs += tookMs;
      if (excessLimitMs !== undefined && tookMs > ORDINARY_MS) excessMs += answered.excessMs = tookMs - ORDINARY_MS;
      answers.push(answered);
    }
    return answers;
  }

  return async (request) => {
    checkBatch('questions', request.questions);
    const answers = await answerAll(request);
    const lone = answers.length === 1 && !request.failuresInAnswers ? answers[0]?.kind : undefined;
    if (lone?.case === 'failure' && lone.value.violation) throw new RpcError('InvalidArgument', lone.value.message);
    return { answers };
  };
}

import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { InvalidField, type Plain } from '@tideline/contracts';
import type { Answer, DecideRequest, DecideResponse, Question } from '@tideline/contracts/decider';
import { checkBatch, failureOf } from '@tideline/rpc';
import { counter, errorMessage, parseTraceparent, type Telemetry } from '@tideline/telemetry';
import type { Clock } from '@tideline/timing';
import { decideKind, type Decided } from './kinds.ts';

type Decide = (request: Plain<DecideRequest>) => Promise<Plain<DecideResponse>>;

// The year 9999: calendar arithmetic is not defined beyond it.
const LAST_TIME_MS = 253_402_300_799_000;

async function decideOne({ kind, decideAtMs }: Plain<Question>, clockMs: number): Promise<Decided> {
  const nowMs = decideAtMs ?? clockMs;
  if (!(nowMs >= 0 && nowMs <= LAST_TIME_MS))
    throw new InvalidField('decideAtMs', 'give milliseconds since the Unix epoch, or leave it out');
  try {
    return await decideKind(kind, nowMs);
  } catch (error) {
    throw error instanceof InvalidField && kind.case ? error.within(kind.case) : error;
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

  async function answer(question: Plain<Question>, index: number, alone: boolean): Promise<Plain<Answer>> {
    const startMs = clock.now();
    let thrown: unknown;
    const decided = await decideOne(question, startMs).catch((error: unknown): Decided => {
      thrown = error instanceof InvalidField ? error.within(`questions[${String(index)}]`) : error;
      if (!(error instanceof InvalidField)) telemetry.log.error({ error: errorMessage(error) }, 'a decision threw');
      return { reasons: [], kind: { case: 'failure', value: failureOf(thrown) }, acts: false };
    });
    questions.add(1, { kind: question.kind.case ?? 'none', result: thrown ? 'failed' : 'answered' });
    recordSpan(telemetry, question, decided, [startMs, clock.now()]);
    if (alone && thrown instanceof InvalidField) throw thrown;
    return { id: question.id, reasons: decided.reasons, askAgainAtMs: decided.askAgainAtMs, kind: decided.kind };
  }

  return async (request) => {
    checkBatch('questions', request.questions);
    const alone = request.questions.length === 1;
    return { answers: await Promise.all(request.questions.map((question, index) => answer(question, index, alone))) };
  };
}

import {
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Attributes,
  type Context,
  type Tracer,
} from '@opentelemetry/api';
import type { Plain } from '@tideline/contracts';
import type { PolicyRef } from '@tideline/contracts/evaluation';
import { parseTraceparent, reserveTrace, traceparentOf } from '@tideline/telemetry';
import type { Engine } from './engine.ts';
import type { Evaluation } from './evaluate.ts';
import type { SourceRead } from './reconciler.ts';

/**
 * The trace of one evaluation. Only afterwards is it known whether an evaluation mattered, so this notes the times
 * and makes the spans at the end, if at all. That also keeps them off the way to the write.
 */
export interface EvaluationTrace {
  readonly traceId: string;
  readonly startedAtMs: number;
  /** When its last call returned. */
  readonly endedAtMs: number;
  readonly kept: boolean;
  keep(): void;
  traceparent(): string;
  /** Times a call to another service. */
  call<T>(name: string, reply: Promise<T>): Promise<T>;
  finish(ref: Plain<PolicyRef>, evaluation: Evaluation): void;
}

function attributesOf(ref: Plain<PolicyRef>, { outcome, command, reasons, problem }: Evaluation): Attributes {
  return {
    'k8s.namespace.name': ref.namespace,
    'tideline.policy.kind': ref.kind,
    'tideline.policy.name': ref.name,
    'tideline.outcome': outcome,
    'tideline.from': command?.from,
    'tideline.to': command?.to,
    'tideline.reason': problem?.reason ?? command?.reason,
    'tideline.reason_codes': reasons.map(({ code }) => code),
    'tideline.reasons': reasons.map(({ message }) => message),
  };
}

function recordRead(tracer: Tracer, parent: Context, { signal, source, ...read }: SourceRead): void {
  const attributes = {
    'tideline.signal.name': signal,
    'tideline.signal.source': source,
    'tideline.signal.trigger': read.cause,
    'tideline.signal.value': read.value,
  };
  const span = tracer.startSpan(
    `read ${source}`,
    { kind: SpanKind.CLIENT, startTime: read.startedAtMs, attributes },
    parent,
  );
  if (read.error !== undefined) span.setStatus({ code: SpanStatusCode.ERROR, message: read.error });
  span.end(read.finishedAtMs);
}

export function beginTrace(
  { clock, telemetry, quietTraceRatio }: Engine,
  reads: readonly SourceRead[],
  notable: boolean,
  traceparents: readonly string[],
): EvaluationTrace {
  const callers = traceparents.flatMap((text) => parseTraceparent(text) ?? []);
  const ids = reserveTrace(reads.find((read) => read.traceparent)?.traceparent);
  const startedAtMs = Math.min(clock.now(), ...reads.map((read) => read.startedAtMs));
  const calls: { name: string; startMs: number; endMs: number }[] = [];
  let kept = notable || callers.some(({ sampled }) => sampled) || Math.random() < quietTraceRatio;
  const endedAtMs = (): number => calls.at(-1)?.endMs ?? clock.now();

  return {
    traceId: ids.traceId,
    startedAtMs,
    get endedAtMs() {
      return endedAtMs();
    },
    get kept() {
      return kept;
    },
    keep() {
      kept = true;
    },
    traceparent: () => traceparentOf(ids, kept),
    call(name, reply) {
      const startMs = clock.now();
      return reply.finally(() => calls.push({ name, startMs, endMs: clock.now() }));
    },
    finish(ref, evaluation) {
      if (!kept) return;
      const links = callers
        .flatMap(({ context }) => trace.getSpanContext(context) ?? [])
        .map((context) => ({ context }));
      // Zipkin's format has no links, and few backends search them.
      const caller = { 'tideline.caller.trace_id': links.at(-1)?.context.traceId };
      const root = telemetry.startRootSpan(ids, `evaluate ${ref.kind}`, {
        startTime: startedAtMs,
        attributes: { ...attributesOf(ref, evaluation), ...caller },
        links,
      });
      const parent = trace.setSpan(ROOT_CONTEXT, root);
      for (const read of reads) recordRead(telemetry.tracer, parent, read);
      for (const { name, startMs, endMs } of calls) {
        telemetry.tracer.startSpan(`call ${name}`, { kind: SpanKind.CLIENT, startTime: startMs }, parent).end(endMs);
      }
      if (evaluation.problem) root.setStatus({ code: SpanStatusCode.ERROR, message: evaluation.problem.message });
      root.end(endedAtMs());
    },
  };
}

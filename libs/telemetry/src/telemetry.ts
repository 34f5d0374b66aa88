import type { Meter, Span, SpanOptions, Tracer } from '@opentelemetry/api';
import type { TraceIds } from './trace-context.ts';

type LogMethod = (fields: Record<string, unknown>, message: string) => void;

/** Structured logs, one JSON object a line on standard error. */
export interface Logger {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
  child(fields: Record<string, unknown>): Logger;
}

/** One service's instruments. Each service has its own, also when several share a process. */
export interface Telemetry {
  /** Nothing is global: parents are passed as an explicit Context. */
  tracer: Tracer;
  meter: Meter;
  log: Logger;
  /** Starts a root span with exactly the ids that `reserveTrace` gave out earlier. */
  startRootSpan(ids: TraceIds, name: string, options?: SpanOptions): Span;
}

export type Environment = Readonly<Record<string, string | undefined>>;

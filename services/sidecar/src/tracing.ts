import { ROOT_CONTEXT, SpanKind, type Span, type Tracer } from '@opentelemetry/api';
import { parseTraceparent, traceparentOfSpan } from '@tideline/telemetry';
import type { Headers, Message } from './message.ts';

/** Continues the message's trace. `context` holds the headers that make the next hop a child of the new span. */
export function startMessageSpan(tracer: Tracer, source: string, message: Message): { span: Span; context: Headers } {
  const { 'content-type': _type, traceparent: incoming = '', ...context } = message.headers;
  const attributes = {
    'messaging.operation.type': 'process',
    'messaging.destination.name': source,
    'messaging.message.id': message.id,
    'messaging.message.body.size': message.body.length,
  };
  const parent = parseTraceparent(incoming)?.context ?? ROOT_CONTEXT;
  const span = tracer.startSpan(`process ${source}`, { kind: SpanKind.CONSUMER, attributes }, parent);
  const traceparent = traceparentOfSpan(span);
  return { span, context: traceparent ? { ...context, traceparent } : context };
}

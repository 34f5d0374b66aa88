import { trace } from '@opentelemetry/api';
import { expect, it } from 'vitest';
import { parseTraceparent, reserveTrace, silentTelemetry, traceparentOf, traceparentOfSpan } from './index.ts';

const [traceId, spanId] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7'];

it('reserves distinct ids that survive the round trip, across refills of the pool', () => {
  const reserved = Array.from({ length: 1000 }, reserveTrace);
  expect(new Set(reserved.map((ids) => ids.traceId)).size).toBe(1000);
  for (const [index, ids] of reserved.entries()) {
    const parsed = parseTraceparent(traceparentOf(ids, index % 2 === 0))!;
    expect(parsed.sampled).toBe(index % 2 === 0);
    expect(trace.getSpanContext(parsed.context)).toMatchObject(ids);
  }
});

it.each([
  '',
  `00-${traceId}-${spanId}`,
  `00-${traceId}-${spanId}-01-more`,
  `ff-${traceId}-${spanId}-01`,
  `00-${'0'.repeat(32)}-${spanId}-01`,
  `00-${traceId}-${'0'.repeat(16)}-01`,
  `00-${traceId.toUpperCase()}-${spanId}-01`,
])('ignores the traceparent "%s"', (text) => {
  expect(parseTraceparent(text)).toBeUndefined();
});

it('reads later versions and unknown flags', () => {
  expect(parseTraceparent(`01-${traceId}-${spanId}-03-more`)?.sampled).toBe(true);
});

it('passes ids on when nothing is recorded', () => {
  const telemetry = silentTelemetry();
  expect(traceparentOfSpan(telemetry.startRootSpan({ traceId, spanId }, 'root'))).toBe(`00-${traceId}-${spanId}-01`);
  expect(traceparentOfSpan(telemetry.tracer.startSpan('alone'))).toBe('');
});

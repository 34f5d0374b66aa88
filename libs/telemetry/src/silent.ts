import { createNoopMeter, trace, TraceFlags } from '@opentelemetry/api';
import type { Logger, Telemetry } from './telemetry.ts';

export type ServiceTracing = Pick<Telemetry, 'tracer' | 'startRootSpan'>;

/** Records nothing but passes ids on. Tideline registers no global provider, so the global tracer is the no-op one. */
export function unrecordedTracing(): ServiceTracing {
  return {
    tracer: trace.getTracer('tideline'),
    startRootSpan: (ids) => trace.wrapSpanContext({ ...ids, traceFlags: TraceFlags.SAMPLED }),
  };
}

/** For tests and one-shot commands. */
export function silentTelemetry(): Telemetry {
  const ignore = (): void => undefined;
  const log: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore, child: () => log };
  return { ...unrecordedTracing(), meter: createNoopMeter(), log };
}

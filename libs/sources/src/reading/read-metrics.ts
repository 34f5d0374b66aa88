import type { Telemetry } from '@tideline/telemetry';
import type { ReadResult } from '../hub.ts';

export interface ReadMetrics {
  started(source: string, lateMs: number): void;
  finished(source: string, result: ReadResult, tookMs: number): void;
}

const BOUNDS_S = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

export function createReadMetrics(meter: Telemetry['meter']): ReadMetrics {
  const seconds = { unit: 's', advice: { explicitBucketBoundaries: BOUNDS_S } };
  const duration = meter.createHistogram('tideline_source_read_duration_seconds', {
    description: 'How long reads take, by source and trigger.',
    ...seconds,
  });
  const lateness = meter.createHistogram('tideline_source_read_lateness_seconds', {
    description: 'How long after their due time polls start.',
    ...seconds,
  });
  const errors = meter.createCounter('tideline_source_read_errors_total', {
    description: 'Failed reads, by source and reason.',
  });

  return {
    started(source, lateMs) {
      lateness.record(Math.max(0, lateMs) / 1000, { source });
    },
    finished(source, { trigger, error }, tookMs) {
      duration.record(tookMs / 1000, { source, trigger });
      if (error) errors.add(1, { source, reason: error.reason });
    },
  };
}

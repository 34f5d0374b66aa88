import { counter, histogram, type Telemetry } from '@tideline/telemetry';
import type { ReadResult } from '../hub.ts';

export interface ReadMetrics {
  started(source: string, lateMs: number): void;
  finished(source: string, result: ReadResult, tookMs: number): void;
}

export function createReadMetrics(meter: Telemetry['meter']): ReadMetrics {
  const duration = histogram(meter, 'tideline_source_read_duration_seconds');
  const lateness = histogram(meter, 'tideline_source_read_lateness_seconds');
  const errors = counter(meter, 'tideline_source_read_errors_total');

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

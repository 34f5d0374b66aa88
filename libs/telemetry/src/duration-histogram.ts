import type { Histogram, Meter } from '@opentelemetry/api';

const BUCKETS_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

/** A histogram in seconds, from 1 ms to 10 s. The SDK's default buckets are meant for milliseconds. */
export function durationHistogram(meter: Meter, name: string, description: string): Histogram {
  return meter.createHistogram(name, { description, advice: { explicitBucketBoundaries: BUCKETS_SECONDS } });
}

import { monitorEventLoopDelay } from 'node:perf_hooks';
import type { Meter } from '@opentelemetry/api';
import type { PrometheusSerializer } from '@opentelemetry/exporter-prometheus';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';

export interface Metrics {
  /** The name becomes the `otel_scope_name` label, which keeps apart the services of one process. */
  meter(name: string): Meter;
  text(): Promise<string>;
  shutdown(): Promise<void>;
}

class ScrapeReader extends MetricReader {
  protected onShutdown(): Promise<void> {
    return Promise.resolve();
  }

  protected onForceFlush(): Promise<void> {
    return Promise.resolve();
  }
}

// Room for a few series for each policy of a large fleet; the SDK's default is 2,000.
const MAX_SERIES_PER_METRIC = 50_000;
const LOOP_SAMPLE_MS = 100;

export function startMetrics(version: string): Metrics {
  const reader = new ScrapeReader({ cardinalitySelector: () => MAX_SERIES_PER_METRIC });
  const provider = new MeterProvider({ readers: [reader] });
  const stopSampling = observeProcess(provider.getMeter('tideline'), version);
  let serializer: PrometheusSerializer | undefined;
  return {
    meter: (name) => provider.getMeter(name),
    async text() {
      const { PrometheusSerializer: Serializer } = await import('@opentelemetry/exporter-prometheus');
      serializer ??= new Serializer(undefined, false, undefined, true);
      return serializer.serialize((await reader.collect()).resourceMetrics);
    },
    async shutdown() {
      stopSampling();
      await provider.shutdown();
    },
  };
}

function observeProcess(meter: Meter, version: string): () => void {
  const gauge = (name: string, description: string, read: () => number): void => {
    meter.createObservableGauge(name, { description }).addCallback((result) => {
      result.observe(read());
    });
  };
  const delays = monitorEventLoopDelay({ resolution: LOOP_SAMPLE_MS });
  delays.enable();

  gauge('process_resident_memory_bytes', 'Resident memory', () => process.memoryUsage.rss());
  gauge('process_start_time_seconds', 'When the process started', () => performance.timeOrigin / 1000);
  gauge('nodejs_heap_size_used_bytes', 'JavaScript heap in use', () => process.memoryUsage().heapUsed);
  gauge('nodejs_eventloop_lag_max_seconds', 'The longest event-loop delay since the last scrape', () => {
    const lagMs = Math.max(0, delays.max / 1e6 - LOOP_SAMPLE_MS);
    delays.reset();
    return lagMs / 1000;
  });
  meter.createObservableCounter('process_cpu_seconds', { description: 'CPU time used' }).addCallback((result) => {
    const { user, system } = process.cpuUsage();
    result.observe((user + system) / 1e6);
  });
  meter.createObservableGauge('tideline_build_info', { description: 'The running version' }).addCallback((result) => {
    result.observe(1, { version });
  });
  return () => void delays.disable();
}

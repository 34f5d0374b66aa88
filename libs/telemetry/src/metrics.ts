import { monitorEventLoopDelay } from 'node:perf_hooks';
import type { Meter, ObservableGauge } from '@opentelemetry/api';
import type { PrometheusSerializer } from '@opentelemetry/exporter-prometheus';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { openGaugeRegistry } from './gauge-registry.ts';
import { gauge, observedCounter } from './instruments.ts';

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

// The SDK's default is 2,000.
const MAX_SERIES_PER_METRIC = 50_000;
const LOOP_SAMPLE_MS = 100;

export function startMetrics(version: string): Metrics {
  const reader = new ScrapeReader({ cardinalitySelector: () => MAX_SERIES_PER_METRIC });
  const provider = new MeterProvider({ readers: [reader] });
  const gauges = openGaugeRegistry();
  const stopSampling = observeProcess(provider.getMeter('tideline'), version);
  let serializer: PrometheusSerializer | undefined;
  return {
    meter: (name) => gauges.meter(name, provider.getMeter(name)),
    async text() {
      const { PrometheusSerializer: Serializer } = await import('@opentelemetry/exporter-prometheus');
      serializer ??= new Serializer(undefined, false, undefined, true);
      return serializer.serialize((await reader.collect()).resourceMetrics) + (await gauges.text());
    },
    async shutdown() {
      stopSampling();
      await provider.shutdown();
    },
  };
}

function observeProcess(meter: Meter, version: string): () => void {
  const observe = (metric: ObservableGauge, read: () => number): void => {
    metric.addCallback((result) => {
      result.observe(read());
    });
  };
  const delays = monitorEventLoopDelay({ resolution: LOOP_SAMPLE_MS });
  delays.enable();

  observe(gauge(meter, 'process_resident_memory_bytes'), () => process.memoryUsage.rss());
  observe(gauge(meter, 'process_start_time_seconds'), () => performance.timeOrigin / 1000);
  observe(gauge(meter, 'nodejs_heap_size_used_bytes'), () => process.memoryUsage().heapUsed);
  observe(gauge(meter, 'nodejs_eventloop_lag_max_seconds'), () => {
    const lagMs = Math.max(0, delays.max / 1e6 - LOOP_SAMPLE_MS);
    delays.reset();
    return lagMs / 1000;
  });
  observedCounter(meter, 'process_cpu_seconds_total').addCallback((result) => {
    const { user, system } = process.cpuUsage();
    result.observe((user + system) / 1e6);
  });
  gauge(meter, 'tideline_build_info').addCallback((result) => {
    result.observe(1, { version });
  });
  return () => void delays.disable();
}

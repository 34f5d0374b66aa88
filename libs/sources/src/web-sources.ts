import type { SourceLoaders } from './factory.ts';

export const webLoaders = {
  prometheus: async () => (await import('./prometheus/prometheus.ts')).createPrometheusSource,
  pulsar: async () => (await import('./pulsar/pulsar.ts')).createPulsarSource,
} satisfies Partial<SourceLoaders>;

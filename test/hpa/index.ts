export { startExternalMetrics, type ExternalMetrics, type ReadMetric } from './external-metrics.ts';
export { externalHpa, hpaController, type ExternalHpaOptions } from './manifests.ts';

import type { ClusterOptions } from '../stack/index.ts';

/** The `controllerManager` option of a cluster that runs the real HPA. Its default sync period is 15 s. */
export function hpaController(syncSeconds = 15): NonNullable<ClusterOptions['controllerManager']> {
  return {
    controllers: ['horizontalpodautoscaling'],
    args: [`--horizontal-pod-autoscaler-sync-period=${syncSeconds}s`],
  };
}

export interface ExternalHpaOptions {
  /** The metric's value for each replica. */
  averageValue: number;
  minReplicas?: number;
  maxReplicas?: number;
  behavior?: object;
}

/** An HPA for the Deployment of this name, on the external metric of the same name. */
export function externalHpa(name: string, options: ExternalHpaOptions): object {
  const { averageValue, minReplicas = 1, maxReplicas = 100, behavior } = options;
  const target = { type: 'AverageValue', averageValue: `${Math.round(averageValue * 1000)}m` };
  return {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name },
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
      minReplicas,
      maxReplicas,
      metrics: [{ type: 'External', external: { metric: { name }, target } }],
      behavior,
    },
  };
}

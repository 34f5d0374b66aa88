import { hasStatus, type Resource } from '@tideline/kube';
import type { SourceContext, SourceFactory } from '../factory.ts';
import { SourceError } from '../source-error.ts';
import type { Source } from '../source.ts';
import { watchPods } from './pod-watch.ts';
import { kubeOf } from './shared-watch.ts';
import { measureUsage, type PodMetrics, type UsageQuery } from './usage-groups.ts';

const POD_METRICS: Resource = {
  apiVersion: 'metrics.k8s.io/v1beta1',
  kind: 'PodMetrics',
  plural: 'pods',
  namespaced: true,
};

function explain(error: unknown): never {
  if (!hasStatus(error, 404)) throw error;
  throw new SourceError('NotFound', 'the cluster does not serve metrics.k8s.io; install metrics-server');
}

function createUsageSource(query: Omit<UsageQuery, 'nowMs'>, context: SourceContext): Source {
  const kube = kubeOf(context);
  const { requester, timeoutMs, clock } = context;
  const selection = { namespace: requester.namespace, labelSelector: requester.podSelector };
  const watch = watchPods(context);
  return {
    async read(signal) {
      const pods = await watch.current(signal);
      // This API cannot be watched.
      const metrics =
        pods.length > 0
          ? await kube.list<PodMetrics>(POD_METRICS, selection, { timeoutMs, signal }).catch(explain)
          : [];
      return measureUsage(pods, metrics, { ...query, nowMs: clock.now() });
    },
    close: watch.close,
  };
}

export const createCpuSource: SourceFactory<'cpu'> = ({ container }, context) =>
  createUsageSource({ resource: 'cpu', container }, context);

export const createMemorySource: SourceFactory<'memory'> = ({ container }, context) =>
  createUsageSource({ resource: 'memory', container }, context);

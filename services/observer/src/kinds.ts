import { createAutoscalerKind, openSurroundings } from './autoscaler/index.ts';
import { createJobKind } from './jobs/index.ts';
import type { ObservedKind, ObserverContext } from './kind.ts';
import { createNodeScalerKind } from './nodes/index.ts';
import type { ObserverOptions } from './options.ts';
import { createWorkerKind } from './worker/index.ts';

/** Every kind that this observer follows. The first one must exist in the cluster for it to be ready. */
export async function openKinds(context: ObserverContext, options: ObserverOptions): Promise<ObservedKind[]> {
  const surroundings = openSurroundings(context, options.externalTargets);
  const kinds: ObservedKind[] = [createAutoscalerKind(surroundings)];
  kinds.push(createJobKind(context));
  kinds.push(createWorkerKind(context));
  // Nodes belong to the whole cluster.
  if (context.namespace === undefined) kinds.push(createNodeScalerKind(context, options));
  const { keda, leaseNamespace } = options;
  return keda
    ? (await import('./keda/index.ts')).addKedaKinds(kinds, surroundings, { ...keda, leaseNamespace })
    : kinds;
}

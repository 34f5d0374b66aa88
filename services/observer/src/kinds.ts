import { createAutoscalerKind, openSurroundings } from './autoscaler/index.ts';
import type { ObservedKind, ObserverContext } from './kind.ts';
import type { ObserverOptions } from './options.ts';

/** Every kind that this observer follows. The first one must exist in the cluster for it to be ready. */
export function openKinds(context: ObserverContext, options: ObserverOptions): ObservedKind[] {
  const surroundings = openSurroundings(context, options.externalTargets);
  const kinds: ObservedKind[] = [createAutoscalerKind(surroundings)];
  return kinds;
}

import type { Plain } from '@tideline/contracts';
import type { UnfitPods, WaitingPods } from '@tideline/contracts/nodes';
import { ANY_SHAPE, emptyNodeOf, misfit, type EmptyNode, type Shape } from './fit.ts';
import { UNDESCRIBED, type Observation, type Settings } from './question.ts';

export type Waiting = Plain<WaitingPods> & { shape: Shape };

/** The work that is this pool's to hold. */
export interface Demand {
  waiting: Waiting[];
  unreconciled: number;
  /** What holds no node, and why. */
  unfit: Plain<UnfitPods>[];
  emptyNode: EmptyNode;
}

export function demandOf(settings: Settings, observation: Observation): Demand {
  const { daemons, unreconciled } = observation;
  const emptyNode = emptyNodeOf(settings.node, daemons);
  const others = observation.otherPools.map((pool) => ({
    ...pool,
    emptyNode: emptyNodeOf(pool.node ?? UNDESCRIBED, daemons),
  }));
  const waiting: Waiting[] = [];
  const unfit: Plain<UnfitPods>[] = [];
  for (const group of observation.waiting) {
    if (group.count === 0) continue;
    const shape = group.shape ?? ANY_SHAPE;
    const takers = others.filter((pool) => !group.ignoredBy.includes(pool.name) && !misfit(shape, pool.emptyNode));
    const problem = misfit(shape, emptyNode);
    if (!problem) {
      if (!takers.some((pool) => pool.preferred)) waiting.push({ ...group, shape });
      // A pod that is meant for nodes outside every pool is nobody's problem until the scheduler refuses it.
    } else if (takers.length === 0 && (problem.tooLarge || group.refused > 0)) {
      unfit.push({ examples: group.examples, count: group.count, reason: problem.reason });
    }
  }
  return { waiting, unreconciled, unfit, emptyNode };
}

/** The pods, present or to come, and the custom resources. A pod that is shutting down adds nothing. */
export function totalOf({ waiting, unreconciled }: Demand, { nodes }: Observation): number {
  return (
    unreconciled + nodes.reduce((sum, node) => sum + node.pods, 0) + waiting.reduce((sum, { count }) => sum + count, 0)
  );
}

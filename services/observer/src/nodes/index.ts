import { poolKeyOf, type NodeScaler } from '@tideline/api/node-scaler';
import { NODE_SCALERS } from '@tideline/api/registry';
import { reconcileKind, type ControlledKind, type KindBinding } from '@tideline/controller';
import type { ProviderOptions } from '@tideline/node-providers';
import { nodeKind, type NodeTypes } from '@tideline/scaling/nodes';
import type { ObserverContext } from '../context.ts';
import { policySelection } from '../shard.ts';
import { shareClusterView } from './cluster-view.ts';
import { createPools } from './pools.ts';
import { watchPool } from './watches.ts';

export function createNodeScalerKind(context: ObserverContext, options?: ProviderOptions): ControlledKind<NodeScaler> {
  const scalers = context.openWatch(policySelection<NodeScaler>(NODE_SCALERS, undefined));
  const shared = {
    ...context,
    scalers,
    options,
    viewCluster: shareClusterView(context.openWatch),
    pools: createPools(),
  };
  const binding: KindBinding<NodeScaler, NodeTypes> = {
    kind: nodeKind,
    subjectOf: ({ spec }) => poolKeyOf(spec),
    watch: (scaler, enqueue, checkpoint) => watchPool(shared, scaler, enqueue, checkpoint),
  };
  return {
    kind: NODE_SCALERS.kind,
    policies: scalers,
    open: (scaler, enqueue) => reconcileKind(binding, context, scaler, enqueue),
    close: () => {
      scalers.close();
    },
  };
}

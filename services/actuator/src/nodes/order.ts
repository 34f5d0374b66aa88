import type { Plain } from '@tideline/contracts';
import type { NodeAction } from '@tideline/contracts/nodes';
import type { NodeScaler } from '@tideline/api/node-scaler';
import type { CallOptions, KubeClient } from '@tideline/kube';
import type { NodeProvider, PoolReading } from '@tideline/node-providers';
import type { Clock } from '@tideline/timing';

/** One action on one pool, with the pool as it was read just now. */
export interface NodeOrder {
  kube: KubeClient;
  clock: Clock;
  call: CallOptions;
  scaler: NodeScaler;
  action: Plain<NodeAction>;
  provider: NodeProvider;
  reading: PoolReading;
}

export type Caller = Pick<NodeOrder, 'kube' | 'call'>;

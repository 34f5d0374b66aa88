import { InvalidField } from '@tideline/contracts';
import { NodeActionType } from '@tideline/contracts/nodes';
import type { NodeScaler } from '@tideline/api/node-scaler';
import { NODE_SCALERS } from '@tideline/api/registry';
import { openProvider, ProviderError, type ProviderOptions } from '@tideline/node-providers';
import type { ActuatedKind, ActuatorContext } from '../kind.ts';
import { createRecords } from '../records.ts';
import { Refusal } from '../refusal.ts';
import { liftAbandonedDrains } from './abandoned-drains.ts';
import { pushMove, steerNodes } from './consolidation.ts';
import type { NodeOrder } from './order.ts';
import { provision } from './provision.ts';
import { cancelRemoval, pushRemoval } from './removal.ts';

export function createNodeScalerKind(context: ActuatorContext, options?: ProviderOptions): ActuatedKind<NodeScaler> {
  const { kube, clock } = context;
  const records = createRecords<NodeScaler>(context, NODE_SCALERS);
  const steps = new Map<number, (order: NodeOrder) => Promise<void>>([
    [NodeActionType.PROVISION, (order) => provision(order, records)],
    [NodeActionType.RELEASE, pushRemoval],
    [NodeActionType.TEARDOWN, pushRemoval],
    [NodeActionType.UNCORDON, cancelRemoval],
    [NodeActionType.STEER, steerNodes],
    [NodeActionType.MOVE, pushMove],
  ]);

  return {
    kind: NODE_SCALERS.kind,
    records,
    close: liftAbandonedDrains(context),
    async apply(scaler, { case: name, value: action }, call) {
      if (name !== 'nodes') throw new InvalidField('action', 'a NodeScaler takes only nodes');
      const carryOut = steps.get(action.type);
      if (!carryOut) throw new InvalidField('nodes.type', 'use PROVISION, RELEASE, TEARDOWN, UNCORDON, STEER or MOVE');
      if (scaler.spec.pause) throw new Refusal('Paused', 'the NodeScaler is paused');
      // Actions are rare, and a connection of its own leaves nothing to clean up when a NodeScaler goes.
      const provider = openProvider(scaler.spec.provider, context, { ...options, withTemplate: false });
      try {
        const reading = await provider.read(call);
        if (reading.size !== action.from) throw new Refusal('Stale', `the pool's size is now ${String(reading.size)}`);
        await carryOut({ kube, clock, call, scaler, action, provider, reading });
        return undefined;
      } catch (error) {
        throw error instanceof ProviderError ? new Refusal(error.code, error.message) : error;
      } finally {
        provider.close();
      }
    },
  };
}

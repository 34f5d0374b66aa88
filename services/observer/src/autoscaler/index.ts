import { statusOfTarget, targetText } from '@tideline/api/autoscaler';
import { AUTOSCALERS } from '@tideline/api/registry';
import { DEFAULT_TARGET_API_VERSION, shardKeyOf } from '@tideline/api/schema';
import type { ControlledKind } from '@tideline/controller';
import type { Endpoint } from '@tideline/rpc';
import { replicaMember } from '@tideline/scaling/budget';
import { replicaKind, type ReplicaTypes } from '@tideline/scaling/replicas';
import { reconcileMember, type MemberBinding } from '../budget/index.ts';
import type { ObserverContext } from '../context.ts';
import { watchPolicies } from '../shard.ts';
import { watchShortfalls } from '../targets/shortfalls.ts';
import { createTargets } from '../targets/targets.ts';
import type { WatchHealth } from '../watches.ts';
import { watchWorkerPods } from '../worker/leaving-pods.ts';
import { createPipelines } from './pipelines.ts';
import { watchReservations } from './reservations.ts';
import { AutoscalerWatches, type ReplicaContext, type ReplicaScaler } from './watches.ts';
import { watchWriters } from './writers.ts';

export type { ReplicaContext, ReplicaScaler };

export function openReplicaContext(
  context: ObserverContext,
  externalTargets: ReadonlyMap<string, Endpoint>,
): ReplicaContext {
  return {
    ...context,
    targets: createTargets(context, externalTargets),
    shortfalls: watchShortfalls(context),
    writers: watchWriters(context),
    reservations: watchReservations(context),
    workerPods: watchWorkerPods(context),
    pipelines: createPipelines(context),
  };
}

/** For Autoscalers, or another kind that is translated into them and comes from the watch `policies`. */
export function reconcileReplicas(
  context: ReplicaContext,
  policies: WatchHealth,
): ControlledKind<ReplicaScaler>['open'] {
  const binding: MemberBinding<ReplicaScaler, ReplicaTypes> = {
    kind: replicaKind,
    member: replicaMember,
    podsOf: ({ metadata: { namespace = '' }, spec: { targetRef } }, { podSelector: selector = '' }) =>
      targetRef && { namespace, selector, target: { apiVersion: DEFAULT_TARGET_API_VERSION, ...targetRef } },
    subjectOf: shardKeyOf,
    storedStatus: statusOfTarget,
    fixedFields: (policy) => ({ target: targetText(policy) }),
    watch: (policy, enqueue, checkpoint) => new AutoscalerWatches({ context, policies }, policy, enqueue, checkpoint),
  };
  return (policy, enqueue) => reconcileMember(binding, context, policy, enqueue);
}

/** Closing the kind closes the context's watches. */
export function createAutoscalerKind(context: ReplicaContext): ControlledKind<ReplicaScaler> {
  const policies = watchPolicies<ReplicaScaler>(context, AUTOSCALERS);
  return {
    kind: AUTOSCALERS.kind,
    policies,
    open: reconcileReplicas(context, policies),
    close() {
      const { targets, shortfalls, writers, reservations, workerPods } = context;
      for (const open of [policies, targets, shortfalls, writers, reservations, workerPods]) open.close();
    },
  };
}

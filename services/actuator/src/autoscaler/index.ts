import { InvalidField, type Plain } from '@tideline/contracts';
import type { ScaleAction } from '@tideline/contracts/replicas';
import { RESTORE_FINALIZER, toReplicaPolicy, type Autoscaler } from '@tideline/kinds/autoscaler';
import type { CallOptions } from '@tideline/kube';
import { objectionTo } from '@tideline/scaling/replicas';
import { errorMessage } from '@tideline/telemetry';
import type { ActuatedKind, ActuatorContext, PolicyRecords } from '../kind.ts';
import { Refusal } from '../refusal.ts';
import { protectBusyPods } from './deletion-cost.ts';
import type { ExternalTargets } from './external-targets.ts';
import { writeScale, type Scale, type ScaleTarget } from './write-scale.ts';

export { connectExternalTargets } from './external-targets.ts';

export interface ReplicaKindOptions {
  kind: string;
  records: PolicyRecords<Autoscaler>;
  externalTargets: ExternalTargets;
}

/** Serves Autoscalers, or another kind whose records present it as one. The target always comes from the policy. */
export function createAutoscalerKind(
  context: ActuatorContext,
  { kind, records, externalTargets }: ReplicaKindOptions,
): ActuatedKind<Autoscaler> {
  const { kube, clock, telemetry } = context;

  async function workloadOf({ metadata, spec: { targetRef } }: Autoscaler): Promise<ScaleTarget | undefined> {
    const resource = targetRef && (await kube.discover(targetRef.apiVersion ?? 'apps/v1', targetRef.kind));
    return targetRef && resource?.namespaced
      ? { resource, name: { namespace: metadata.namespace, name: targetRef.name } }
      : undefined;
  }

  async function scale(policy: Autoscaler, action: Plain<ScaleAction>, call: CallOptions): Promise<string | undefined> {
    const { metadata, spec } = policy;
    const { from, to } = action;
    if (metadata.deletionTimestamp !== undefined) throw new Refusal('Stale', 'the policy is being deleted');
    const objection = objectionTo(toReplicaPolicy(spec), action, clock.now());
    if (objection !== undefined) throw new Refusal('InvalidDecision', objection);
    if (spec.externalTarget) {
      call.beforeSend?.();
      const { name, id = metadata.name } = spec.externalTarget;
      await externalTargets.setCount(name, { namespace: metadata.namespace ?? '', id, from, to });
      return undefined;
    }
    const target = await workloadOf(policy);
    if (!target) throw new Refusal('TargetKindNotFound', 'the cluster has no such namespaced kind; check targetRef');
    if (to < from && action.busyPods.length > 0) await protectBusyPods(kube, target, action.busyPods, call);
    return writeScale(kube, target, action, { ...call, priority: to > from ? 'urgent' : 'normal' });
  }

  async function giveBack(policy: Autoscaler, call: CallOptions): Promise<void> {
    const { metadata, spec, status } = policy;
    const to = status?.originalReplicas;
    if (to === undefined || spec.dryRun || !spec.restoreOnDelete) return;
    if (spec.externalTarget) {
      const { name, id = metadata.name } = spec.externalTarget;
      // The policy must not be held for ever by a service that may itself be on its way out.
      await externalTargets
        .setCount(name, { namespace: metadata.namespace ?? '', id, from: status?.currentReplicas ?? to, to })
        .catch((error: unknown) => {
          telemetry.log.warn({ policy: metadata.name, error: errorMessage(error) }, 'could not restore a count');
        });
      return;
    }
    const target = await workloadOf(policy);
    const stored = target && (await kube.get<Scale>(target.resource, target.name, { ...call, subresource: 'scale' }));
    if (!target || !stored) return;
    await writeScale(
      kube,
      target,
      { from: stored.spec?.replicas ?? 0, to, resourceVersion: stored.metadata.resourceVersion },
      call,
    );
  }

  async function restore(policy: Autoscaler, call: CallOptions): Promise<undefined> {
    if (policy.metadata.deletionTimestamp === undefined)
      throw new Refusal('InvalidDecision', 'the policy is not being deleted');
    if (policy.metadata.finalizers?.includes(RESTORE_FINALIZER)) await giveBack(policy, call);
    await records.setFinalizer(policy, { name: RESTORE_FINALIZER, present: false }, call);
    return undefined;
  }

  return {
    kind,
    records,
    apply(policy, action, call) {
      if (action.case === 'scale') return scale(policy, action.value, call);
      if (action.case === 'restore') return restore(policy, call);
      throw new InvalidField('action', `a ${kind} takes scale or restore`);
    },
    async beforeStatus(policy, call) {
      if (policy.metadata.deletionTimestamp !== undefined) return;
      await records.setFinalizer(
        policy,
        { name: RESTORE_FINALIZER, present: policy.spec.restoreOnDelete === true },
        call,
      );
    },
  };
}

import { InvalidField, type Plain } from '@tideline/contracts';
import type { RestoreAction, ScaleAction } from '@tideline/contracts/replicas';
import { RESTORE_FINALIZER, statusOfTarget, toReplicaPolicy, type Autoscaler } from '@tideline/api/autoscaler';
import { KubeError, type CallOptions, type KubeObject } from '@tideline/kube';
import { boundsAt, objectionTo, WRITE_ALTERED } from '@tideline/scaling/replicas';
import { errorMessage } from '@tideline/telemetry';
import { DEFAULT_TARGET_API_VERSION } from '@tideline/api/schema';
import { SLEEP_ANNOTATION, withSleep } from '@tideline/api/sleep-schedule';
import { SLEEPER_KINDS } from '@tideline/workloads/sleep';
import type { ActuatedKind, ActuatorContext, PolicyRecords } from '../kind.ts';
import { Refusal } from '../refusal.ts';
import { BUSY_PODS_UNPROTECTED, isRefusal, protectBusyPods } from './deletion-cost.ts';
import type { ExternalTargets } from './external-targets.ts';
import { writeScale, type Scale, type ScaleTarget } from './write-scale.ts';

export { connectExternalTargets } from './external-targets.ts';

export interface ReplicaKindOptions {
  kind: string;
  records: PolicyRecords<Autoscaler>;
  externalTargets: ExternalTargets;
}

// How far the observer's clock may be from ours.
const CLOCK_SKEW_MS = 2000;
// A refused restore must not hold the policy, and with it the namespace, for ever.
const RESTORE_PATIENCE_MS = 300_000;

const isAltered = (error: unknown): boolean => error instanceof Refusal && error.code === WRITE_ALTERED;

function checkBounds({ spec }: Autoscaler, action: Plain<ScaleAction>, nowMs: number, sleepMark?: string): void {
  const policy = withSleep(toReplicaPolicy(spec), spec, sleepMark);
  const objection = objectionTo(policy, action, nowMs);
  if (objection === undefined) return;
  // Across a schedule's edge a sound decision may be early or late, which is nobody's fault.
  const sound = [-CLOCK_SKEW_MS, CLOCK_SKEW_MS].some((by) => objectionTo(policy, action, nowMs + by) === undefined);
  throw new Refusal(sound ? 'Stale' : 'InvalidDecision', objection);
}

/** Serves Autoscalers, or another kind whose records present it as one. The target always comes from the policy. */
export function createAutoscalerKind(
  context: ActuatorContext,
  { kind, records, externalTargets }: ReplicaKindOptions,
): ActuatedKind<Autoscaler> {
  const { kube, clock, telemetry } = context;

  function warn({ metadata: { namespace, name } }: Autoscaler, error: unknown, message: string): void {
    telemetry.log.warn({ policy: { kind, namespace, name }, error: errorMessage(error) }, message);
  }

  async function workloadOf({ metadata, spec: { targetRef } }: Autoscaler): Promise<ScaleTarget | undefined> {
    const resource =
      targetRef && (await kube.discover(targetRef.apiVersion ?? DEFAULT_TARGET_API_VERSION, targetRef.kind));
    return targetRef && resource?.namespaced
      ? { resource, name: { namespace: metadata.namespace, name: targetRef.name } }
      : undefined;
  }

  /** Only a SleepSchedule's mark lets a count go below the minimum, so the target is read only for such a count. */
  async function sleepMarkFor(policy: Autoscaler, to: number, call: CallOptions): Promise<string | undefined> {
    if (to > 1 || to >= boundsAt(toReplicaPolicy(policy.spec), clock.now()).min) return undefined;
    const target = await workloadOf(policy);
    if (!target || !SLEEPER_KINDS.some(({ kind: known }) => known === target.resource.kind)) return undefined;
    return (await kube.get<KubeObject>(target.resource, target.name, call))?.metadata.annotations?.[SLEEP_ANNOTATION];
  }

  async function spareBusyPods(
    policy: Autoscaler,
    target: ScaleTarget,
    action: Plain<ScaleAction>,
    call: CallOptions,
  ): Promise<void> {
    const { busyPods, scaleDown } = policy.spec;
    if (action.busyPods.length === 0 && busyPods?.annotation === undefined) return;
    // The bounds and a pinned count come last.
    const onlyIdle =
      scaleDown?.onlyIdle === true && action.to < boundsAt(toReplicaPolicy(policy.spec), clock.now()).max;
    const care = { named: action.busyPods, annotation: busyPods?.annotation, onlyIdle, to: action.to };
    await protectBusyPods(context, target, care, call).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      if (onlyIdle) throw new Refusal(BUSY_PODS_UNPROTECTED, `cannot mark the busy pods: ${errorMessage(error)}`);
      warn(policy, error, 'could not mark the busy pods, so any pod may be the first to go');
    });
  }

  async function scale(policy: Autoscaler, action: Plain<ScaleAction>, call: CallOptions): Promise<string | undefined> {
    const { metadata, spec } = policy;
    const { from, to } = action;
    if (metadata.deletionTimestamp !== undefined) throw new Refusal('Stale', 'the policy is being deleted');
    checkBounds(policy, action, clock.now(), await sleepMarkFor(policy, to, call));
    if (spec.externalTarget) {
      const { name, id = metadata.name } = spec.externalTarget;
      await externalTargets.setCount(name, { namespace: metadata.namespace ?? '', id, from, to }, call.beforeSend);
      return undefined;
    }
    const target = await workloadOf(policy);
    if (!target) throw new Refusal('TargetKindNotFound', 'the cluster has no such namespaced kind; check targetRef');
    if (to < from) await spareBusyPods(policy, target, action, call);
    return writeScale(kube, target, action, { ...call, priority: to > from ? 'urgent' : 'normal' });
  }

  async function giveBack(policy: Autoscaler, call: CallOptions): Promise<void> {
    const { metadata, spec } = policy;
    const status = statusOfTarget(policy);
    const to = status?.originalReplicas;
    if (to === undefined || spec.dryRun || !spec.restoreOnDelete) return;
    if (spec.externalTarget) {
      const { name, id = metadata.name } = spec.externalTarget;
      // The policy must not be held for ever by a service that may itself be on its way out.
      await externalTargets
        .setCount(name, { namespace: metadata.namespace ?? '', id, from: status?.currentReplicas ?? to, to })
        .catch((error: unknown) => {
          warn(policy, error, 'could not restore a count');
        });
      return;
    }
    await resetWorkload(policy, to, call);
  }

  async function resetWorkload(policy: Autoscaler, to: number, call: CallOptions): Promise<void> {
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

  async function restore(policy: Autoscaler, action: Plain<RestoreAction>, call: CallOptions): Promise<undefined> {
    const { deletionTimestamp, finalizers } = policy.metadata;
    if (deletionTimestamp === undefined) throw new Refusal('InvalidDecision', 'the policy is not being deleted');
    if (finalizers?.includes(RESTORE_FINALIZER) && !action.keepCount) {
      await giveBack(policy, call).catch((error: unknown) => {
        const overdue = clock.now() >= Date.parse(deletionTimestamp) + RESTORE_PATIENCE_MS;
        if (!(overdue && error instanceof KubeError && error.status >= 400) && !isAltered(error)) throw error;
        warn(policy, error, 'could not restore a count');
      });
    }
    await records.setFinalizer(policy, { name: RESTORE_FINALIZER, present: false }, call);
    return undefined;
  }

  return {
    kind,
    records,
    apply(policy, action, call) {
      if (action.case === 'scale') return scale(policy, action.value, call);
      if (action.case === 'restore') return restore(policy, action.value, call);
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

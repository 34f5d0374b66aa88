import { isDeepStrictEqual } from 'node:util';
import { RESTORE_FINALIZER, targetText, toReplicaPolicy, type Autoscaler } from '@tideline/api/autoscaler';
import { shardKeyOf } from '@tideline/api/schema';
import { withSleep } from '@tideline/api/sleep-schedule';
import type { Enqueue, Interruption, PolicyWatches } from '@tideline/controller';
import type { Problem } from '@tideline/scaling';
import type { ReplicaInput, ReplicaTypes } from '@tideline/scaling/replicas';
import type { Cancel } from '@tideline/timing';
import type { ObserverContext } from '../context.ts';
import { createSignalSet, type SignalOwner } from '../signals.ts';
import type { Shortfalls } from '../targets/shortfalls.ts';
import type { TargetState } from '../targets/target.ts';
import type { Targets } from '../targets/targets.ts';
import type { WatchHealth } from '../watches.ts';
import type { WorkerPods } from '../worker/leaving-pods.ts';
import type { Pipelines } from './pipelines.ts';
import { PodActivity } from './pod-activity.ts';
import type { Reservations } from './reservations.ts';
import type { Writers } from './writers.ts';

/** An Autoscaler, or another kind translated into one. */
export type ReplicaScaler = Autoscaler & Pick<SignalOwner, 'secrets' | 'broken'>;

/** The watches that all replica policies share. */
export interface ReplicaContext extends ObserverContext {
  targets: Targets;
  shortfalls: Shortfalls;
  writers: Writers;
  reservations: Reservations;
  workerPods: WorkerPods;
  pipelines: Pipelines;
}

const report = (reason: string, message: string): Interruption => ({ next: 'report', problem: { reason, message } });

// A dry run writes nothing, so it may watch a target that something else drives.
function writes({ spec, metadata }: Autoscaler): boolean {
  return (
    !spec.dryRun &&
    (metadata.deletionTimestamp === undefined || metadata.finalizers?.includes(RESTORE_FINALIZER) === true)
  );
}

function ownedProblem(policy: Autoscaler, { drivenBy: owner }: TargetState): Problem | undefined {
  if (!owner) return undefined;
  const message = `${targetText(policy)} gets its count from ${owner.kind} "${owner.name}"; make that the target instead`;
  return { reason: 'TargetOwned', message };
}

function onDeletion({ metadata }: Autoscaler, objection: ReturnType<Writers['objection']>): Interruption {
  if (!metadata.finalizers?.includes(RESTORE_FINALIZER))
    return report('Deleting', 'the policy is being deleted, so it scales nothing');
  if (objection === 'unknown') return { next: 'wait' };
  // Restoring is a write like any other, so it too gives way to the target's one writer.
  const action = { case: 'restore', value: { keepCount: objection !== undefined } } as const;
  return { next: 'act', command: { action, reason: objection?.reason ?? 'Restored' } };
}

export function watchAutoscaler(
  { context, policies }: { context: ReplicaContext; policies: WatchHealth },
  first: ReplicaScaler,
  enqueue: Enqueue,
  checkpoint: () => ReplicaTypes['checkpoint'] | undefined,
): PolicyWatches<ReplicaScaler, ReplicaTypes> {
  const { targets, writers, reservations, workerPods } = context;
  const signals = createSignalSet(context, enqueue, checkpoint);
  const routes = context.routing.open(enqueue);
  const stage = context.pipelines.follow(first, enqueue);
  let object = first;
  let policy = toReplicaPolicy(first.spec);
  let podSelector: string | undefined;
  let bottleneck: string | undefined;
  let target = targets.follow(first, onTargetChange);
  let pods = new PodActivity(context, first, enqueue);
  let stopFollowingPods = workerPods.follow(first, enqueue);
  let withdraw: Cancel | undefined = writes(first) ? writers.enter(first, enqueue) : undefined;
  const stopListening = reservations.onChange(first.metadata, enqueue);

  function targetState(): TargetState | undefined {
    const found = target.lookup();
    return found && 'state' in found ? found.state : undefined;
  }

  function targetPods(): string | undefined {
    const state = targetState();
    return state && (state.podSelector ?? '');
  }

  function followSignals(): void {
    podSelector = targetPods();
    routes.follow(object, podSelector);
    signals.follow(object, podSelector);
    pods.follow(object, targetState());
  }

  function onTargetChange(): void {
    if (targetPods() !== podSelector) followSignals();
    enqueue();
  }

  function inputOf(state: TargetState): ReplicaInput {
    const { replicas, resourceVersion, manager } = state;
    const leaving = workerPods.leaving(object);
    const read = signals.input(leaving?.shareOf);
    const activity = pods.read({ state, namedBySignals: signals.busyPods(), readings: read.readings });
    const { pipeline, problem } = stage.read(object);
    bottleneck = pipeline?.bottleneck?.name;
    const workload = {
      pipeline,
      ...activity.workload,
      replicas,
      reservations: object.kind === 'Autoscaler' ? reservations.of(object.metadata) : [],
      stale: state.stale || !policies.fresh || !reservations.fresh || !writers.fresh || leaving?.stale === true,
      leaving: leaving && { ordinals: leaving.ordinals },
      gateway: routes.observation(),
      createdAtMs: Date.parse(object.metadata.creationTimestamp),
    };
    return {
      ...activity,
      routing: routes.input(),
      problem: activity.problem ?? problem,
      policy: withSleep(policy, object.spec, state.sleepMark),
      target: targetText(object),
      resourceVersion,
      podSelector,
      manager,
      workload,
      signals: read,
    };
  }

  function objectionOf(): ReturnType<Writers['objection']> {
    const state = targetState();
    return withdraw && ((state && ownedProblem(object, state)) ?? writers.objection(object));
  }

  followSignals();
  return {
    update(next) {
      const previous = object;
      object = next;
      const retargeted = shardKeyOf(next) !== shardKeyOf(previous);
      if (retargeted || next.spec.targetRef?.apiVersion !== previous.spec.targetRef?.apiVersion) {
        target.close();
        target = targets.follow(next, onTargetChange);
        pods.close();
        pods = new PodActivity(context, next, enqueue);
        stopFollowingPods();
        stopFollowingPods = workerPods.follow(next, enqueue);
      }
      if (retargeted || writes(next) !== writes(previous)) {
        withdraw?.();
        withdraw = writes(next) ? writers.enter(next, enqueue) : undefined;
      }
      if (isDeepStrictEqual([next.spec, next.secrets, next.broken], [previous.spec, previous.secrets, previous.broken]))
        return;
      policy = toReplicaPolicy(next.spec);
      followSignals();
    },
    canWait() {
      const { schedules, upstream } = object.spec;
      const { replicas } = targetState() ?? {};
      if (replicas === undefined) return true;
      if (schedules || upstream || reservations.of(object.metadata).length > 0) return false;
      return replicas >= (policy.minReplicas ?? 0) && signals.fitIn(replicas);
    },
    read() {
      const objection = objectionOf();
      if (object.metadata.deletionTimestamp !== undefined) return onDeletion(object, objection);
      const found = target.lookup();
      if (!found || objection === 'unknown' || !reservations.known) return { next: 'wait' };
      if ('problem' in found) return { next: 'report', problem: found.problem };
      if (objection) return { next: 'report', problem: objection };
      if (found.state.deleting) return report('TargetDeleting', `${targetText(object)} is being deleted`);
      const state = pods.counted(found.state);
      return state ? { next: 'decide', input: inputOf(state), decider: object.spec.decider } : { next: 'wait' };
    },
    isOutdated: (action) =>
      action.case === 'scale' && action.value.to < action.value.from ? pods.recheck() : undefined,
    acted(action, outcome) {
      routes.acted(action, outcome?.resourceVersion);
      if (!outcome) target.refresh();
      else if (action.case === 'scale') target.wrote(action.value.to, outcome.resourceVersion);
    },
    kept({ leeway }) {
      signals.allow(leeway?.signals ?? []);
    },
    impairment: () =>
      policies.problem ?? target.problem?.() ?? writers.problem ?? reservations.problem ?? routes.impairment(),
    conditions: () => [...signals.conditions(), ...routes.conditions()],
    view({ decided }) {
      const state = targetState();
      const counted = state && pods.counted(state);
      const { wantedReplicas, minReplicas, maxReplicas } = decided?.summary ?? {};
      const capacity = {
        target: targetText(object),
        current: state?.replicas,
        ready: counted?.ready,
        requests: counted?.requests,
        desired: wantedReplicas,
        min: minReplicas ?? policy.minReplicas ?? 0,
        max: maxReplicas ?? policy.maxReplicas,
      };
      const upstream = object.spec.upstream?.map(({ name }) => name);
      return { capacity, signals: signals.views(), pipeline: upstream && { upstream, bottleneck } };
    },
    close() {
      stopListening();
      stopFollowingPods();
      withdraw?.();
      target.close();
      pods.close();
      signals.close();
      routes.close();
      stage.close();
    },
  };
}

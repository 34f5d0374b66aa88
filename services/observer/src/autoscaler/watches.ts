import { isDeepStrictEqual } from 'node:util';
import { RESTORE_FINALIZER, targetText, toReplicaPolicy, type Autoscaler } from '@tideline/api/autoscaler';
import { shardKeyOf } from '@tideline/api/schema';
import { withSleep } from '@tideline/api/sleep-schedule';
import { routedServices } from '@tideline/api/sources';
import type { Plain } from '@tideline/contracts';
import type { Outcome } from '@tideline/contracts/actuator';
import type { Enqueue, Interruption, KindView, PolicyWatches, Read } from '@tideline/controller';
import type { Action, ConditionState, Problem } from '@tideline/scaling';
import type { Place } from '@tideline/scaling/pipelines';
import { LONGEST_STAND_MS, type ReplicaInput, type ReplicaTypes } from '@tideline/scaling/replicas';
import type { Cancel } from '@tideline/timing';
import type { ObserverContext } from '../context.ts';
import type { PolicyRoutes } from '../gateway/index.ts';
import { SignalSet, type SignalOwner } from '../signals.ts';
import type { Shortfalls } from '../targets/shortfalls.ts';
import type { FollowedTarget, TargetState } from '../targets/target.ts';
import type { Targets } from '../targets/targets.ts';
import type { WatchHealth } from '../watches.ts';
import type { LeavingPods, WorkerPods } from '../worker/leaving-pods.ts';
import type { Pipelines, PipelineWatch } from './pipelines.ts';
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

// At random, or policies that were taken on together would all be evaluated together ever after.
const nextResyncMs = (nowMs: number): number => nowMs + LONGEST_STAND_MS * (1 - Math.random() / 2);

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

/** What follows from the policy's target, and is opened anew when it names another. */
interface Following {
  target: FollowedTarget;
  pods: PodActivity;
  stopFollowingWorker: Cancel | undefined;
}

export class AutoscalerWatches implements PolicyWatches<ReplicaScaler, ReplicaTypes> {
  readonly #context: ReplicaContext;
  readonly #policies: WatchHealth;
  readonly #enqueue: Enqueue;
  readonly #signals: SignalSet;
  readonly #subscriptions: (Cancel | undefined)[];
  #object: ReplicaScaler;
  #policy: ReplicaInput['policy'];
  #following: Following;
  #podSelector: string | undefined;
  #bottleneck: string | undefined;
  #withdraw: Cancel | undefined;
  #standsUntilMs: number | undefined;
  // Most policies never need these two.
  #routes: PolicyRoutes | undefined;
  #stage: PipelineWatch | undefined;

  /** `policies` is the watch that the object came from. */
  constructor(
    { context, policies }: { context: ReplicaContext; policies: WatchHealth },
    object: ReplicaScaler,
    enqueue: Enqueue,
    checkpoint: () => ReplicaTypes['checkpoint'] | undefined,
  ) {
    this.#context = context;
    this.#policies = policies;
    this.#enqueue = enqueue;
    this.#object = object;
    this.#policy = toReplicaPolicy(object.spec);
    this.#signals = new SignalSet(context, enqueue, checkpoint);
    this.#following = this.#followTarget();
    this.#contend();
    this.#subscriptions = [
      context.pipelines.onChange(object, enqueue),
      context.reservations.onChange(object.metadata, enqueue),
    ];
    this.#followSignals();
  }

  update(next: ReplicaScaler): void {
    const previous = this.#object;
    this.#object = next;
    const retargeted = shardKeyOf(next) !== shardKeyOf(previous);
    if (retargeted || next.spec.targetRef?.apiVersion !== previous.spec.targetRef?.apiVersion) {
      this.#leaveTarget();
      this.#following = this.#followTarget();
    }
    if (retargeted || writes(next) !== writes(previous)) this.#contend();
    if (isDeepStrictEqual([next.spec, next.secrets, next.broken], [previous.spec, previous.secrets, previous.broken]))
      return;
    this.#policy = toReplicaPolicy(next.spec);
    this.#followSignals();
  }

  canWait(): boolean {
    const { metadata, spec } = this.#object;
    const { replicas } = this.#targetState() ?? {};
    if (replicas === undefined) return true;
    if (spec.schedules || spec.upstream || this.#context.reservations.of(metadata).length > 0) return false;
    return replicas >= (this.#policy.minReplicas ?? 0) && this.#signals.fitIn(replicas);
  }

  standsUntilMs(): number | undefined {
    return this.#standsUntilMs && Math.min(this.#standsUntilMs, this.#signals.repeatedUntilMs());
  }

  read(): Read<ReplicaTypes> {
    this.#standsUntilMs = undefined;
    const [object, objection] = [this.#object, this.#objection()];
    if (object.metadata.deletionTimestamp !== undefined) return onDeletion(object, objection);
    const found = this.#following.target.lookup();
    if (!found || objection === 'unknown' || !this.#context.reservations.known) return { next: 'wait' };
    if ('problem' in found) return { next: 'report', problem: found.problem };
    if (objection) return { next: 'report', problem: objection };
    if (found.state.deleting) return report('TargetDeleting', `${targetText(object)} is being deleted`);
    const state = this.#following.pods.counted(found.state);
    return state ? { next: 'decide', input: this.#inputOf(state), decider: object.spec.decider } : { next: 'wait' };
  }

  isOutdated(action: Action): Promise<boolean> | undefined {
    return action.case === 'scale' && action.value.to < action.value.from ? this.#following.pods.recheck() : undefined;
  }

  acted(action: Action, outcome: Plain<Outcome> | undefined): void {
    const { target } = this.#following;
    this.#routes?.acted(action, outcome?.resourceVersion);
    if (!outcome) target.refresh();
    else if (action.case === 'scale') target.wrote(action.value.to, outcome.resourceVersion);
  }

  kept({ leeway, standsUntilAtMs }: Plain<ReplicaTypes['answer']>): void {
    this.#standsUntilMs = standsUntilAtMs && Math.min(standsUntilAtMs, nextResyncMs(this.#context.clock.now()));
    this.#signals.allow(leeway?.signals ?? []);
  }

  impairment(): Problem | undefined {
    const { writers, reservations } = this.#context;
    const ofTarget = this.#following.target.problem?.();
    return this.#policies.problem ?? ofTarget ?? writers.problem ?? reservations.problem ?? this.#routes?.impairment();
  }

  conditions(): ConditionState[] {
    return [...this.#signals.conditions(), ...(this.#routes?.conditions() ?? [])];
  }

  view({ decided }: ReplicaTypes['state']): KindView {
    const upstream = this.#object.spec.upstream?.map(({ name }) => name);
    const { wantedReplicas, minReplicas, maxReplicas } = decided?.summary ?? {};
    const capacity = {
      ...this.#observedCapacity(),
      desired: wantedReplicas,
      min: minReplicas ?? this.#policy.minReplicas ?? 0,
      max: maxReplicas ?? this.#policy.maxReplicas,
    };
    const pipeline = upstream && { upstream, bottleneck: this.#bottleneck };
    return { capacity, signals: this.#signals.views(), pipeline };
  }

  close(): void {
    for (const cancel of this.#subscriptions) cancel?.();
    this.#withdraw?.();
    this.#leaveTarget();
    this.#signals.close();
    this.#routes?.close();
    this.#stage?.close();
  }

  #followTarget(): Following {
    const { targets, workerPods } = this.#context;
    return {
      target: targets.follow(this.#object, () => {
        if (this.#targetPods() !== this.#podSelector) this.#followSignals();
        this.#enqueue();
      }),
      pods: new PodActivity(this.#context, this.#object, this.#enqueue),
      stopFollowingWorker: workerPods.follow(this.#object, this.#enqueue),
    };
  }

  #leaveTarget(): void {
    const { target, pods, stopFollowingWorker } = this.#following;
    target.close();
    pods.close();
    stopFollowingWorker?.();
  }

  #contend(): void {
    this.#withdraw?.();
    this.#withdraw = writes(this.#object) ? this.#context.writers.enter(this.#object, this.#enqueue) : undefined;
  }

  #targetState(): TargetState | undefined {
    const found = this.#following.target.lookup();
    return found && 'state' in found ? found.state : undefined;
  }

  #targetPods(): string | undefined {
    const state = this.#targetState();
    return state && (state.podSelector ?? '');
  }

  #observedCapacity(): Pick<NonNullable<KindView['capacity']>, 'target' | 'current' | 'ready' | 'requests'> {
    const state = this.#targetState();
    const { ready, requests } = (state && this.#following.pods.counted(state)) ?? {};
    return { target: targetText(this.#object), current: state?.replicas, ready, requests };
  }

  #followSignals(): void {
    const object = this.#object;
    this.#podSelector = this.#targetPods();
    if (routedServices(object.spec).size > 0) this.#routes ??= this.#context.routing.open(this.#enqueue);
    this.#routes?.follow(object, this.#podSelector);
    this.#signals.follow(object, this.#podSelector);
    this.#following.pods.follow(object, this.#targetState());
  }

  #objection(): ReturnType<Writers['objection']> {
    const [object, state] = [this.#object, this.#targetState()];
    return this.#withdraw && ((state && ownedProblem(object, state)) ?? this.#context.writers.objection(object));
  }

  #place(): Place {
    this.#stage ??= this.#context.pipelines.follow(this.#object, this.#enqueue);
    const place = this.#stage?.read(this.#object) ?? {};
    this.#bottleneck = place.pipeline?.bottleneck?.name;
    return place;
  }

  #isStale(state: TargetState, leaving: LeavingPods | undefined): boolean {
    const { writers, reservations } = this.#context;
    return state.stale || !this.#policies.fresh || !reservations.fresh || !writers.fresh || leaving?.stale === true;
  }

  #inputOf(state: TargetState): ReplicaInput {
    const [{ reservations, workerPods }, object] = [this.#context, this.#object];
    const { replicas, resourceVersion, manager } = state;
    const leaving = workerPods.leaving(object);
    const signals = this.#signals.input(leaving?.shareOf);
    const namedBySignals = this.#signals.busyPods();
    const activity = this.#following.pods.read({ state, namedBySignals, readings: signals.readings });
    const { pipeline, problem } = this.#place();
    const workload = {
      pipeline,
      ...activity.workload,
      replicas,
      reservations: object.kind === 'Autoscaler' ? reservations.of(object.metadata) : [],
      stale: this.#isStale(state, leaving),
      leaving: leaving && { ordinals: leaving.ordinals },
      gateway: this.#routes?.observation(),
      createdAtMs: Date.parse(object.metadata.creationTimestamp),
    };
    return {
      ...activity,
      routing: this.#routes?.input(),
      problem: activity.problem ?? problem,
      policy: withSleep(this.#policy, object.spec, state.sleepMark),
      target: targetText(object),
      resourceVersion,
      podSelector: this.#podSelector,
      manager,
      workload,
      signals,
    };
  }
}

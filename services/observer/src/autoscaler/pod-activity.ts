import type { Autoscaler } from '@tideline/api/autoscaler';
import { parseDuration } from '@tideline/api/schema';
import type { Problem } from '@tideline/scaling';
import type { ReplicaInput } from '@tideline/scaling/replicas';
import type { ObserverContext } from '../context.ts';
import type { Shortfall, Shortfalls } from '../targets/shortfalls.ts';
import { watchTargetPods, type PodQuery, type Pods, type TargetPods } from '../targets/target-pods.ts';
import type { TargetState } from '../targets/target.ts';
import { caresForBusyPods, watchBusyPods, type Busy, type BusyFacts, type BusyPodWatch } from './busy-pods.ts';

type Observed = Pick<ReplicaInput['workload'], 'readyReplicas' | 'startingReplicas' | 'busy' | 'obstacle'>;

type Context = ObserverContext & { shortfalls: Shortfalls };

const needsCounting = (state: TargetState | undefined): boolean => !!state?.podSelector && state.ready === undefined;

// Unknown readiness is no readiness: a rule that multiplies the ready count must not run away.
function count(state: TargetState, { pods, error }: Pods): TargetState {
  const ready = pods.filter((pod) => pod.ready).length;
  const stale = state.stale || error !== undefined;
  return { ...state, ready: Math.min(ready, state.replicas), starting: pods.length - ready, stale };
}

function queryOf(policy: Autoscaler, state: TargetState | undefined): PodQuery | undefined {
  const { targetRef, busyPods } = policy.spec;
  if (!targetRef || !state?.podSelector || !(caresForBusyPods(policy) || needsCounting(state))) return undefined;
  return {
    namespace: policy.metadata.namespace ?? '',
    labelSelector: state.podSelector,
    target: { kind: targetRef.kind, name: targetRef.name },
    busyAnnotation: busyPods?.annotation,
  };
}

function problemOf({ observed, pending }: Busy, pods: Pods | undefined): Problem | undefined {
  if (observed?.error !== undefined && !pending) return { reason: 'BusyPodsUnknown', message: observed.error };
  return pods?.error === undefined
    ? undefined
    : { reason: 'WatchFailed', message: `scaling is held back: ${pods.error}` };
}

/** What one target's pods are doing: how many are ready, which are busy, and what keeps the others from starting. */
export class PodActivity {
  readonly #context: Context;
  readonly #onChange: () => void;
  readonly #shortfall: Shortfall | undefined;
  // Most policies never need these two.
  #pods: TargetPods | undefined;
  #busyPods: BusyPodWatch | undefined;
  #startTimeoutMs: number | undefined;
  // A custom kind's template cannot be read, so its last pod stands for it, also at zero.
  #requests: TargetState['requests'];

  constructor(
    context: Context,
    { metadata: { namespace = '' }, spec: { targetRef } }: Autoscaler,
    onChange: () => void,
  ) {
    this.#context = context;
    this.#onChange = onChange;
    this.#shortfall =
      targetRef && context.shortfalls.follow({ kind: targetRef.kind, name: targetRef.name, namespace }, onChange);
  }

  /** Call it when the policy or the target's state has changed. */
  follow(policy: Autoscaler, state: TargetState | undefined): void {
    const query = queryOf(policy, state);
    if (query) this.#pods ??= watchTargetPods(this.#context, this.#onChange);
    this.#pods?.follow(query);
    if (caresForBusyPods(policy)) this.#busyPods ??= watchBusyPods(this.#context, this.#onChange);
    this.#busyPods?.follow(policy, state?.podSelector);
    this.#startTimeoutMs = parseDuration(policy.spec.startTimeout);
    if (!state) this.#shortfall?.close();
  }

  /** The state with its pods counted, where the target does not count them. Undefined until they have been listed. */
  counted(state: TargetState): TargetState | undefined {
    if (!needsCounting(state)) return state;
    const found = this.#pods?.current();
    this.#requests = found?.pods.at(-1)?.requests ?? this.#requests;
    return found && count({ ...state, requests: this.#requests }, found);
  }

  read(facts: Omit<BusyFacts, 'pods'>): Pick<ReplicaInput, 'busyPods' | 'problem'> & { workload: Observed } {
    const { state, namedBySignals = [] } = facts;
    const pods = this.#pods?.current();
    const busy = this.#busyPods?.current({ ...facts, pods }) ?? { names: namedBySignals };
    const { obstacle, lasting } = this.#shortfall?.obstacleOf(state, this.#startTimeoutMs) ?? {};
    return {
      workload: { readyReplicas: state.ready, startingReplicas: state.starting, busy: busy.observed, obstacle },
      busyPods: busy.names,
      problem: problemOf(busy, pods) ?? (lasting ? obstacle : undefined),
    };
  }

  /** Before a scale-down: whether other pods turn out to be busy. */
  recheck(): Promise<boolean> | undefined {
    return this.#busyPods?.recheck();
  }

  close(): void {
    this.#pods?.follow(undefined);
    this.#busyPods?.close();
    this.#shortfall?.close();
  }
}

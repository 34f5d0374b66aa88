import type { Plain } from '@tideline/contracts';
import type { Answer } from '@tideline/contracts/decider';
import type { ReplicaPolicy, ReplicaSummary } from '@tideline/contracts/policy';
import type { ReplicaAnswer, ReplicaObservation } from '@tideline/contracts/replicas';
import { boundsAt, objectionTo } from '@tideline/scaling/replicas';
import type { Announcement, Conclusion, Inquiry } from '../kind.ts';
import type { SignalSet } from '../signals.ts';
import type { FollowedTarget } from '../targets/target.ts';
import { stateToAskWith, type Memory } from './describe.ts';

/** One look at an Autoscaler's workload. */
export interface Scene {
  policy: Plain<ReplicaPolicy>;
  observation: Plain<ReplicaObservation>;
  decider: string | undefined;
  target: FollowedTarget;
  targetName: string;
  resourceVersion: string;
  signals: SignalSet;
  memory: Memory;
  nowMs: number;
}

// Another decider need only answer with a count.
function summaryOf(
  { summary, replicas }: Plain<ReplicaAnswer>,
  reason: string,
  { signals, policy, nowMs }: Scene,
): Plain<ReplicaSummary> {
  if (summary) return summary;
  const { min, max } = boundsAt(policy, nowMs);
  const health = signals
    .views()
    .map(({ name, reading }) => ({ name, health: reading?.error === undefined ? 'Healthy' : 'Failing' }));
  return {
    reason,
    wantedReplicas: replicas,
    minReplicas: min,
    maxReplicas: max,
    signals: health,
    reservedReplicas: 0,
    openSchedules: [],
  };
}

function moveTo(scene: Scene, to: number, why: { reason: string; words: string }): Conclusion {
  const { observation, target, memory, resourceVersion } = scene;
  const from = observation.replicas;
  const message = `Scaled ${scene.targetName} from ${String(from)} to ${String(to)}: ${why.words}`;
  const events: Announcement[] = to === from ? [] : [{ reason: to > from ? 'ScaledUp' : 'ScaledDown', message }];
  const busyPods = to < from && to > 0 ? scene.signals.busyPods() : [];
  return {
    action: to === from ? undefined : { case: 'scale', value: { from, to, resourceVersion, busyPods } },
    reason: why.reason,
    from,
    to,
    events,
    commit(outcome) {
      memory.replicas = to;
      if (outcome) target.wrote(to, outcome.resourceVersion);
    },
    failed: () => {
      target.refresh();
    },
  };
}

function objectionToAnswer(scene: Scene, to: number): string | undefined {
  const { policy, observation, nowMs } = scene;
  const from = observation.replicas;
  if (to === from) return mayMove(scene) ? `it keeps ${String(to)}, which is outside the bounds` : undefined;
  if (observation.stale && to < Math.min(from, nearestAllowed(scene)))
    return 'it shrinks the workload on a stale observation';
  return objectionTo(policy, { from, to }, nowMs);
}

function conclude(scene: Scene, { kind, reasons }: Plain<Answer>): Conclusion {
  const { policy, observation, memory } = scene;
  const answer = kind.value as Plain<ReplicaAnswer>;
  const from = observation.replicas;
  const to = policy.dryRun ? from : answer.replicas;
  const objection = objectionToAnswer(scene, to);
  if (objection !== undefined) throw new RangeError(objection);

  const summary = summaryOf(answer, reasons.at(-1)?.code ?? 'Decided', scene);
  const move = moveTo(scene, to, { reason: summary.reason, words: reasons.map(({ message }) => message).join('; ') });
  return {
    ...move,
    to: summary.wantedReplicas,
    commit(outcome) {
      move.commit(outcome);
      memory.state = answer.state;
      memory.summary = summary;
    },
  };
}

function nearestAllowed({ policy, observation, nowMs }: Scene): number {
  const { min, max } = boundsAt(policy, nowMs);
  return Math.min(max, Math.max(min, observation.replicas));
}

function mayMove(scene: Scene): boolean {
  const move = { from: scene.observation.replicas, to: nearestAllowed(scene) };
  return move.to !== move.from && objectionTo(scene.policy, move, scene.nowMs) === undefined;
}

export function inquire(scene: Scene): Inquiry {
  const { policy, observation, memory, decider } = scene;
  return {
    next: 'ask',
    decider,
    question: { case: 'replicas', value: { policy, observation, state: stateToAskWith(memory, observation.replicas) } },
    conclude: (answer) => conclude(scene, answer),
    // The bounds beat every error, the decider's included.
    withoutDecider: () =>
      mayMove(scene)
        ? moveTo(scene, nearestAllowed(scene), { reason: 'Bounds', words: 'the count was outside the bounds' })
        : undefined,
  };
}

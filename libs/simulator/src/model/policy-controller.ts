import type { Plain } from '@tideline/contracts';
import type { Reading } from '@tideline/contracts/evaluation';
import type { ReplicaPolicy, ReplicaState } from '@tideline/contracts/policy';
import { decideReplicas } from '@tideline/scaling/replicas';
import type { Controller, QueueView } from './queue-model.ts';
import type { Counts } from './simulated-source.ts';

export interface Feed {
  /** The signal that reads the queue. */
  signal: string;
  count: (view: Readonly<QueueView>) => Counts;
  intervalSeconds: number;
  startAtMs: number;
}

/** Does the observer's part: asks the decider's function after each reading, change of count and deadline. */
export function createPolicyController(policy: Plain<ReplicaPolicy>, feed: Feed): Controller {
  const { signal, count, intervalSeconds, startAtMs } = feed;
  let readings: Plain<Reading>[] = [];
  let state: Plain<ReplicaState> | undefined;
  let asked = { replicas: 0, readyReplicas: 0 };
  let askAgainAtMs = Infinity;

  return (view) => {
    const { second, replicas, readyReplicas } = view;
    const nowMs = startAtMs + second * 1000;
    const { value, inProgress, arrivalsTotal, completionsTotal } = count(view);
    if (second % intervalSeconds === 0) {
      readings = [{ signal, readAtMs: nowMs, value, inProgress, arrivalsTotal, completionsTotal }];
    } else if (nowMs < askAgainAtMs && replicas === asked.replicas && readyReplicas === asked.readyReplicas) {
      return replicas;
    }
    const observation = { replicas, readyReplicas, readings, reservations: [], stale: false, createdAtMs: startAtMs };
    const verdict = decideReplicas({ policy, observation, state }, nowMs);
    state = verdict.answer.state;
    asked = observation;
    askAgainAtMs = verdict.askAgainAtMs ?? Infinity;
    return verdict.answer.replicas;
  };
}

import type { Plain } from '@tideline/contracts';
import type { Reading } from '@tideline/contracts/evaluation';
import type { MaxWaitRule } from '@tideline/contracts/max_wait';
import { proposeForMaxWait, type MaxWaitProposal } from '../index.ts';

export const START_AT_MS = Date.UTC(2027, 0, 4);

export type Step = Partial<Plain<Reading>> & { replicas?: number; ready?: number };

export interface Timeline {
  /** Evaluates so many seconds after the start. Counts that are left out are those last proposed, all ready. */
  at(second: number, step: Step): MaxWaitProposal;
  /** Evaluates at regular times, the last of them included, and gives the last proposal. */
  every(seconds: number, span: [from: number, to: number], step: (second: number) => Step): MaxWaitProposal;
  /** Forgets all but the checkpoint. */
  restart(): void;
}

export function createTimeline(rule: Partial<Plain<MaxWaitRule>> = {}): Timeline {
  let last: MaxWaitProposal = { replicas: 0, active: false, reasons: [] };

  function at(second: number, { replicas = last.replicas, ready = replicas, ...counts }: Step): MaxWaitProposal {
    const nowMs = START_AT_MS + second * 1000;
    const reading = { signal: 'queue', readAtMs: nowMs, ...counts };
    const observation = { reading, replicas, readyReplicas: ready, maxReplicas: 1000 };
    last = proposeForMaxWait({ maxWaitMs: 10_000, ...rule }, observation, last, nowMs);
    return last;
  }

  return {
    at,
    every(seconds, [from, to], step) {
      for (let second = from; second <= to; second += seconds) at(second, step(second));
      return last;
    },
    restart() {
      last = { ...last, state: undefined };
    },
  };
}

/** A queue that keeps up, and starts with replicas enough: nothing waits, and each message is in progress for one service time. */
export function flowing(perSecond: number, speed: number): (second: number) => Step {
  const inProgress = perSecond / speed;
  return (second) => ({
    ...(second === 0 && { replicas: inProgress + 2 }),
    value: inProgress,
    inProgress,
    arrivalsTotal: Math.floor(perSecond * second) + inProgress,
    completionsTotal: Math.floor(perSecond * second),
  });
}

import type { Plain } from '@tideline/contracts';
import type { Reading, Reason } from '@tideline/contracts/evaluation';
import type { MaxWaitCheckpoint, MaxWaitRule, MaxWaitState } from '@tideline/contracts/max_wait';

export interface MaxWaitObservation {
  /** A reading that can be trusted: fresh, with a finite value of 0 or more. */
  reading: Plain<Reading>;
  replicas: number;
  readyReplicas: number;
  maxReplicas: number;
}

/** At first neither is set; after a restart, only the checkpoint. */
export interface MaxWaitMemory {
  state?: Plain<MaxWaitState> | undefined;
  checkpoint?: Plain<MaxWaitCheckpoint> | undefined;
}

export interface MaxWaitProposal extends MaxWaitMemory {
  replicas: number;
  /** Whether work is present or expected. While it is, the workload must not be treated as idle. */
  active: boolean;
  reasons: Plain<Reason>[];
  askAgainAtMs?: number | undefined;
}

/** The replicas that keep one signal's messages within their waiting time. */
export function proposeForMaxWait(
  rule: Plain<MaxWaitRule>,
  { reading }: MaxWaitObservation,
  memory: MaxWaitMemory,
  nowMs: number,
): MaxWaitProposal {
  const backlog = reading.value ?? 0;
  const replicas = Math.ceil(Math.min(backlog, backlog / (((rule.speedHint ?? 1) * rule.maxWaitMs) / 1000)));
  const message = `${String(backlog)} messages need ${String(replicas)} replicas`;
  return {
    replicas,
    active: replicas > 0,
    reasons: [{ code: 'MaxWait', message, signal: reading.signal, to: replicas, values: { backlog } }],
    state: { readAtMs: nowMs },
    checkpoint: memory.checkpoint,
  };
}

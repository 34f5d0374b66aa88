import type { Plain } from '@tideline/contracts';
import type { WorkerAction } from '@tideline/contracts/worker';
import type { ChildStep } from './children.ts';

/** What a Worker's status says. */
export interface Standing {
  phase: 'Pending' | 'Running' | 'Idle' | 'Failed' | 'Terminating';
  reason: string;
  message: string;
  ready?: boolean;
  warning?: boolean;
}

export interface Plan {
  standing: Standing;
  steps: ChildStep[];
  /** The writes beyond those that the steps call for. */
  writes: Partial<Plain<WorkerAction>>;
  askAgainAtMs?: number | undefined;
}

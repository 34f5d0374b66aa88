import type { Plain } from '@tideline/contracts';
import type { NodeObservation, NodeTemplate } from '@tideline/contracts/nodes';

export const NODE_DEFAULTS = {
  maxNodes: 10,
  podsPerNode: 8,
  holdMs: 120_000,
  joinTimeoutMs: 900_000,
  firstBackoffMs: 10_000,
  maxBackoffMs: 300_000,
};

/** A policy with its defaults filled in. */
export type Settings = typeof NODE_DEFAULTS & { minNodes: number; paused: boolean; node: Plain<NodeTemplate> };
export type Observation = Plain<NodeObservation>;

export const UNDESCRIBED: Plain<NodeTemplate> = { labels: {}, taints: [], allocatable: {} };

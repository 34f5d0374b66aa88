// Builders for the specs of this folder.
import type { Plain } from '@tideline/contracts';
import type { Reason } from '@tideline/contracts/evaluation';
import type { NodeAnswer, NodePolicy, NodeQuestion, NodeState, PoolNode, WaitingPods } from '@tideline/contracts/nodes';
import { decideNodes } from './decide-nodes.ts';
import { ANY_SHAPE, type Shape } from './fit.ts';
import type { Observation } from './question.ts';

export function node(name: string, fields: Partial<Plain<PoolNode>> = {}): Plain<PoolNode> {
  const state = { createdAtMs: 0, ready: true, readyChangedAtMs: 0, cordoned: false, draining: false, keep: false };
  const load = { pods: 0, finishing: 0, addOns: 0, awaited: false, requested: {}, repels: [], matches: [] };
  return { instance: name, name, ...state, ...load, ...fields };
}

export function waiting(
  count: number,
  shape: Partial<Shape> = {},
  fields: Partial<Plain<WaitingPods>> = {},
): Plain<WaitingPods> {
  const identity = { id: JSON.stringify(shape), shape: { ...ANY_SHAPE, ...shape } };
  return { ...identity, count, refused: 0, examples: ['shop/web-1'], ignoredBy: [], ...fields };
}

export function question(
  seen: Partial<Observation>,
  policy: Partial<Plain<NodePolicy>> = {},
  state?: Plain<NodeState>,
): Plain<NodeQuestion> {
  const blank = { nodes: [], waiting: [], daemons: [], otherPools: [], unreconciled: 0, stale: false };
  return {
    policy: { minNodes: 0, paused: false, ...policy },
    observation: { ...blank, size: seen.nodes?.length ?? 0, ...seen },
    state,
  };
}

/** An answer with its last reason, the codes of all, and the next deadline in seconds. */
type Outcome = Plain<NodeAnswer> & Partial<Plain<Reason>> & { codes: string[]; next: number | undefined };

/** Asks at a time in seconds. With `restarting`, only the checkpoint reaches the next question. */
export function timeline(
  policy: Partial<Plain<NodePolicy>> = {},
  restarting = true,
): (seconds: number, seen: Partial<Observation>) => Outcome {
  let state: Plain<NodeState> | undefined;
  return (seconds, seen) => {
    const { answer, reasons, askAgainAtMs } = decideNodes(question(seen, policy, state), seconds * 1000);
    state = restarting ? { checkpoint: answer.state?.checkpoint, clocks: [], unmarked: {} } : answer.state;
    const codes = reasons.map(({ code }) => code);
    return { ...answer, ...reasons.at(-1), codes, next: askAgainAtMs && askAgainAtMs / 1000 };
  };
}

// A size that something else puts back, as a ClusterClass or a GitOps tool does, is not fought at full speed.
import type { Plain } from '@tideline/contracts';
import { NodeActionType, type NodeAction, type NodeResize } from '@tideline/contracts/nodes';
import { backoffEndsAtMs, type Checkpoint } from './pool.ts';
import type { Plan } from './step.ts';
import { reason, type Explanation } from './wording.ts';

/** A size that has stood for this long was not put back, whatever happens to it later. */
const STANDS_MS = 900_000;
/** How long the next attempt must stand before the pool is Ready again, at the least. */
const PROOF_MS = 60_000;

const grows = ({ from, to }: Plain<NodeResize>): boolean => to > from;

export function findReversal({
  checkpoint,
  observation,
  target,
  nowMs,
}: Plan): Pick<Checkpoint, 'resize' | 'reversal'> {
  const { resize, reversal } = checkpoint;
  const { size, providerError, provisionFailure, removalFailure } = observation;
  // A call that failed may still have changed the size.
  if (provisionFailure ?? removalFailure) return { resize: undefined, reversal };
  if (!resize || providerError !== undefined || nowMs - resize.atMs >= STANDS_MS) return { resize, reversal };
  if (grows(resize) ? size > resize.from : size < resize.from) return { resize, reversal };
  // Nodes that are wanted may be a purchase that a crash kept out of the checkpoint.
  if (!grows(resize) && size <= target) return { resize: undefined, reversal };
  const before = reversal && resize.atMs - reversal.foundAtMs < 2 * STANDS_MS ? reversal.count : 0;
  return { resize: undefined, reversal: { resize, foundAtMs: nowMs, count: before + 1 } };
}

/** The change of size that an action makes. A removal makes it only in its last step, when its nodes are empty. */
export function resizeBy({ observation, checkpoint, nowMs }: Plan, action: Plain<NodeAction>): Checkpoint['resize'] {
  const { type, from, to } = action;
  if (from === to) return checkpoint.resize;
  const named = new Set(action.instances);
  const isLast = observation.nodes.every(
    (node) => !named.has(node.instance) || !node.name || (node.draining && node.addOns === 0),
  );
  return type === NodeActionType.PROVISION || isLast ? { from, to, atMs: nowMs } : undefined;
}

/** Until when the pool is not grown, or not shrunk, because that was undone. */
export function reversalBackoffEndMs(plan: Plan, growing: boolean): number | undefined {
  const { resize, count = 0, foundAtMs = 0 } = plan.checkpoint.reversal ?? {};
  if (!resize || grows(resize) !== growing) return undefined;
  const endsAtMs = backoffEndsAtMs({ failures: count, failedAtMs: foundAtMs }, plan.settings);
  return plan.reached(endsAtMs) ? undefined : endsAtMs;
}

/** Stands from a reversal until its back-off is over and the next attempt, if any, has lasted. */
export function reversalReason(plan: Plan, { resize: retry, reversal }: Checkpoint): Explanation | undefined {
  if (!reversal?.resize) return undefined;
  const { from, to, atMs } = reversal.resize;
  const endsAtMs = reversalBackoffEndMs(plan, to > from);
  const isRetry = retry && retry.atMs - reversal.foundAtMs < 2 * STANDS_MS;
  const proofMs = Math.max(PROOF_MS, 2 * (reversal.foundAtMs - atMs));
  if (endsAtMs === undefined && (!isRetry || plan.reached(retry.atMs + proofMs))) return undefined;
  const message =
    `The size was set from ${String(from)} to ${String(to)}, and something else put it back. ` +
    "Take the replicas out of the Cluster's topology, or out of whatever else applies them";
  return reason('SizePutBack', message, { endsAtMs });
}

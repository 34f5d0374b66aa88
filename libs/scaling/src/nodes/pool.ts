import type { Plain } from '@tideline/contracts';
import type { NodeBackoff, NodeCheckpoint, PoolNode } from '@tideline/contracts/nodes';
import { sooner } from '../basics/deadline.ts';
import type { Observation, Settings } from './question.ts';

export type Machine = Plain<PoolNode>;
export type Checkpoint = Plain<NodeCheckpoint>;

/** The nodes that were asked for and are not Ready. */
export interface Arrivals {
  /** Still within the join timeout. */
  joining: number;
  /** Machines that are past it, or that the provider gave up on. */
  failed: Machine[];
  /** Requests that never got a machine, and are past it or that the provider cannot meet. */
  unfilled: number;
}

/** One evaluation's view of a pool's machines, with their clocks brought up to date. */
export interface Supply {
  settings: Settings;
  observation: Observation;
  checkpoint: Checkpoint;
  arrivals: Arrivals;
  nowMs: number;
  /** Whether the time has come. If not, the question is asked again when it does. */
  reached: (atMs: number) => boolean;
  /** The earliest time that `reached` has denied. */
  nextAtMs(): number | undefined;
}

const BLANK: Checkpoint = { nodeIdleAtMs: {}, joiningAtMs: {}, unfilled: 0, futileUntilAtMs: {}, stalled: {} };

export function isIdle(node: Machine): boolean {
  return node.pods === 0 && node.finishing === 0 && !node.awaited;
}

export function isRemovable(node: Machine): boolean {
  return isIdle(node) && !node.keep;
}

/** A clock's value. Names come from outside, so `constructor` must not find the prototype's. */
export function timeOf(clocks: Record<string, number>, name: string): number | undefined {
  return Object.hasOwn(clocks, name) ? clocks[name] : undefined;
}

export function backoffEndsAtMs(
  { failures, failedAtMs }: Omit<Plain<NodeBackoff>, 'cause'>,
  settings: Settings,
): number {
  const doubledMs = settings.firstBackoffMs * 2 ** Math.min(failures - 1, 40);
  return failedAtMs + Math.min(settings.maxBackoffMs, doubledMs);
}

export function withFailure(checkpoint: Checkpoint, failedAtMs: number, cause: string, count = 1): Plain<NodeBackoff> {
  return { failures: (checkpoint.backoff?.failures ?? 0) + Math.max(1, count), failedAtMs, cause };
}

function backoffOf(before: Checkpoint, { provisionFailure: failure, nodes }: Observation): Checkpoint['backoff'] {
  const isNew = failure && failure.failedAtMs > (before.backoff?.failedAtMs ?? -1);
  // An answer whose purchase fails is dropped, so a late one leaves several failures to count at once.
  const backoff = isNew ? withFailure(before, failure.failedAtMs, failure.message, failure.attempts) : before.backoff;
  const joined = backoff && nodes.some((node) => node.ready && node.readyChangedAtMs > backoff.failedAtMs);
  return joined ? undefined : backoff;
}

/** The clocks of these names: those that run go on, and the others start at `startMs` if there is one. */
export function clocksOf(names: string[], running: Record<string, number>, startMs?: number): Record<string, number> {
  return Object.fromEntries(
    names.flatMap((name) => {
      const atMs = timeOf(running, name) ?? startMs;
      return atMs === undefined ? [] : [[name, atMs]];
    }),
  );
}

function advance(before: Checkpoint, observation: Observation, nowMs: number): Checkpoint {
  const { nodes, size, stale } = observation;
  const idle = nodes.filter((node) => node.ready && isIdle(node)).map((node) => node.name);
  const unregistered = nodes.filter((node) => !node.name).map((node) => node.instance);
  const unfilled = Math.max(0, size - nodes.length);
  const unfilledAtMs = unfilled > before.unfilled ? nowMs : (before.unfilledAtMs ?? nowMs);
  // The provider's own time does not run while it is paused.
  const paused = observation.providerPaused !== undefined;
  return {
    ...before,
    // A view that may be missing work starts no idle clock.
    nodeIdleAtMs: clocksOf(idle, before.nodeIdleAtMs, stale ? undefined : nowMs),
    joiningAtMs: paused ? {} : clocksOf(unregistered, before.joiningAtMs, nowMs),
    unfilled,
    unfilledAtMs: unfilled > 0 && !paused ? unfilledAtMs : undefined,
    backoff: backoffOf(before, observation),
  };
}

function arrivalsOf({ checkpoint, settings, observation, reached }: Omit<Supply, 'arrivals'>): Arrivals {
  const late = (sinceMs: number | undefined): boolean =>
    sinceMs !== undefined && reached(sinceMs + settings.joinTimeoutMs);
  const unready = observation.nodes.filter((node) => !node.ready);
  const failed = unready.filter((node) =>
    node.name
      ? late(node.readyChangedAtMs)
      : node.error !== undefined || late(timeOf(checkpoint.joiningAtMs, node.instance)),
  );
  const hopeless = observation.providerFailure !== undefined || late(checkpoint.unfilledAtMs);
  const unfilled = hopeless ? checkpoint.unfilled : 0;
  return { joining: unready.length - failed.length + checkpoint.unfilled - unfilled, failed, unfilled };
}

export function supplyOf(settings: Settings, seen: Observation, saved: Checkpoint | undefined, nowMs: number): Supply {
  let nextAtMs: number | undefined;
  const reached = (atMs: number): boolean => {
    nextAtMs = sooner(nextAtMs, atMs, nowMs);
    return atMs <= nowMs;
  };
  const nodes = seen.nodes.map((node) =>
    node.keepUntilAtMs === undefined || reached(node.keepUntilAtMs) ? node : { ...node, keep: true },
  );
  const observation = { ...seen, nodes };
  const checkpoint = advance(saved ?? BLANK, observation, nowMs);
  const supply = { settings, observation, checkpoint, nowMs, reached, nextAtMs: () => nextAtMs };
  return { ...supply, arrivals: arrivalsOf(supply) };
}

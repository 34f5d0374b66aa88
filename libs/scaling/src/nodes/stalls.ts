// Demand holds nodes only for as long as it may yet turn into running pods.
import type { Plain } from '@tideline/contracts';
import type { DemandClock } from '@tideline/contracts/nodes';
import { span } from '../basics/wording.ts';
import type { Demand, Waiting } from './demand.ts';
import { emptyNodeOf, misfit } from './fit.ts';
import { timeOf, type Checkpoint, type Machine, type Supply } from './pool.ts';

/** Longer than the scheduler's back-off, so that each pod has been tried on an empty node. */
const LEAST_PATIENCE_MS = 15_000;
/** A quota counts a pod just before the watch shows it, which must not be reported. */
const NAME_AFTER_MS = 2000;
/** How long pods that stayed pending beside an empty node are left before one of them is tried again. */
const FUTILE_MS = 1_800_000;
const UNRECONCILED = 'unreconciled';

/** What becomes of one group of pods. */
interface Finding {
  /** How many of them count as demand. */
  counted: number;
  /** Why the others do not. */
  reason?: string;
  stalled?: number | undefined;
  futileUntilAtMs?: number | undefined;
  clock?: Plain<DemandClock>;
  /** When an empty node will have shown that they cannot use it. */
  verdictAtMs?: number | undefined;
}

interface Context extends Supply {
  clocks: ReadonlyMap<string, Plain<DemandClock>>;
  patienceMs: number;
  /** The longest idle first. */
  emptyNodes: { node: Machine; idleAtMs: number }[];
}

function clockOf({ clocks, nowMs }: Context, id: string, count: number): Plain<DemandClock> {
  const running = clocks.get(id);
  return running?.count === count ? running : { id, count, sinceAtMs: nowMs };
}

const stalledCount = ({ checkpoint }: Context, id: string): number | undefined => timeOf(checkpoint.stalled, id);
const hasRun = (context: Context, { sinceAtMs }: Plain<DemandClock>, durationMs: number): boolean =>
  !context.observation.stale && context.reached(sinceAtMs + durationMs);

function obstructed(context: Context, { id, count }: Waiting, reason: string): Finding {
  const clock = clockOf(context, id, 0);
  const lasting = stalledCount(context, id) !== undefined || hasRun(context, clock, NAME_AFTER_MS);
  return lasting ? { counted: 0, reason, stalled: count } : { counted: 0, clock };
}

// The mark stays until the workload has all its pods. Those that it makes meanwhile count by themselves.
function uncreated(context: Context, { id, count }: Waiting): Finding {
  const stalled = { counted: 0, reason: `it made no pod for ${span(context.patienceMs)}`, stalled: count };
  if (stalledCount(context, id) !== undefined) return stalled;
  // A StatefulSet makes its next pod only once the last one runs, which takes a node.
  if (context.arrivals.joining > 0) return { counted: count };
  const clock = clockOf(context, id, count);
  return hasRun(context, clock, context.patienceMs) ? stalled : { counted: count, clock };
}

function verdictAtMsOf(context: Context, group: Waiting, triedFromMs: number): number | undefined {
  const [empty] = context.emptyNodes;
  if (!empty || context.observation.stale) return undefined;
  const atMs = Math.max(empty.idleAtMs, triedFromMs) + context.patienceMs;
  // A node can be Ready minutes before its devices are, or its start-up taints are lifted.
  const { offer, readyChangedAtMs } = empty.node;
  const starting = offer && misfit({ ...group.shape, terms: [], confines: [] }, emptyNodeOf(offer, []));
  return starting ? Math.max(atMs, readyChangedAtMs + context.settings.joinTimeoutMs) : atMs;
}

/** When stalled pods are next tried. It is now if any has come or gone, since the cause may have too. */
function retryAtMsOf(context: Context, group: Waiting, newestAtMs: number): number | undefined {
  const untilMs = timeOf(context.checkpoint.futileUntilAtMs, group.id);
  if (untilMs === undefined) return undefined;
  const before = stalledCount(context, group.id) ?? group.count;
  // Fewer wait than when the retry began, so they do get places.
  if (untilMs <= context.nowMs) return group.count < before ? undefined : untilMs;
  return group.count !== before || newestAtMs > untilMs - FUTILE_MS + LEAST_PATIENCE_MS ? context.nowMs : untilMs;
}

function unscheduled(context: Context, group: Waiting, newestAtMs: number): Finding {
  const how = group.refused > 0 ? 'the scheduler refused it' : 'no scheduler placed it';
  const stalled = { counted: 0, reason: `${how} even on an empty node`, stalled: group.count };
  const retryAtMs = retryAtMsOf(context, group, newestAtMs);
  if (retryAtMs !== undefined && !context.reached(retryAtMs)) return { ...stalled, futileUntilAtMs: retryAtMs };
  const verdictAtMs = verdictAtMsOf(context, group, retryAtMs ?? group.oldestAtMs ?? newestAtMs);
  if (verdictAtMs !== undefined && context.reached(verdictAtMs)) {
    const futileUntilAtMs = context.nowMs + FUTILE_MS;
    context.reached(futileUntilAtMs);
    return { ...stalled, futileUntilAtMs };
  }
  // One pod stands for all in a retry, which so costs one node.
  return retryAtMs === undefined
    ? { counted: group.count, verdictAtMs }
    : { ...stalled, counted: 1, futileUntilAtMs: retryAtMs, verdictAtMs };
}

function findingOf(context: Context, group: Waiting): Finding {
  if (group.obstacle !== undefined) return obstructed(context, group, group.obstacle);
  if (group.missing) return uncreated(context, group);
  return group.newestAtMs === undefined ? { counted: group.count } : unscheduled(context, group, group.newestAtMs);
}

function unreconciled(context: Context, count: number): Finding {
  const { joinTimeoutMs } = context.settings;
  const before = Math.min(count, stalledCount(context, UNRECONCILED) ?? 0);
  const clock = count > before ? clockOf(context, UNRECONCILED, count) : undefined;
  const stalled = clock && hasRun(context, clock, joinTimeoutMs) ? count : before;
  const named = { stalled, reason: `no operator reconciled them within ${span(joinTimeoutMs)}` };
  return { counted: count - stalled, ...(stalled > 0 && named), ...(clock && stalled < count && { clock }) };
}

function emptyNodesOf({ observation, checkpoint }: Supply): Context['emptyNodes'] {
  return observation.nodes
    .flatMap((node) => {
      const idleAtMs = timeOf(checkpoint.nodeIdleAtMs, node.name);
      return idleAtMs === undefined || node.cordoned || node.draining ? [] : [{ node, idleAtMs }];
    })
    .sort((a, b) => a.idleAtMs - b.idleAtMs);
}

export interface Stalls {
  /** Without what has stalled, which has joined `unfit`. */
  demand: Demand;
  remember: Pick<Checkpoint, 'stalled' | 'futileUntilAtMs'>;
  clocks: Plain<DemandClock>[];
  /** Until when empty nodes must stay, to show whether the waiting pods can use them. */
  trialEndsAtMs: number | undefined;
}

export function findStalls(supply: Supply, demand: Demand, running: Plain<DemandClock>[]): Stalls {
  const context: Context = {
    ...supply,
    clocks: new Map(running.map((clock) => [clock.id, clock])),
    patienceMs: Math.max(LEAST_PATIENCE_MS, supply.settings.holdMs),
    emptyNodes: emptyNodesOf(supply),
  };
  const pods = demand.waiting.map((group) => ({ group, ...findingOf(context, group) }));
  const group = { id: UNRECONCILED, count: demand.unreconciled, examples: ['custom resources'] };
  const resources = { group, ...unreconciled(context, group.count) };
  const findings = [...pods, resources];
  const marks = (field: 'stalled' | 'futileUntilAtMs'): Record<string, number> =>
    Object.fromEntries(findings.flatMap((each) => (each[field] === undefined ? [] : [[each.group.id, each[field]]])));
  const named = findings.flatMap(({ group: { examples }, stalled = 0, reason }) =>
    reason === undefined ? [] : [{ examples, count: stalled, reason }],
  );
  const waiting = pods
    .filter(({ counted }) => counted > 0)
    .map(({ group: each, counted }) => ({ ...each, count: counted, refused: Math.min(each.refused, counted) }));
  const trials = pods.flatMap(({ verdictAtMs }) => verdictAtMs ?? []);
  return {
    demand: { ...demand, waiting, unreconciled: resources.counted, unfit: [...demand.unfit, ...named] },
    remember: { stalled: marks('stalled'), futileUntilAtMs: marks('futileUntilAtMs') },
    clocks: findings.flatMap(({ clock }) => clock ?? []),
    trialEndsAtMs: trials.length > 0 ? trials.reduce((a, b) => Math.max(a, b)) : undefined,
  };
}

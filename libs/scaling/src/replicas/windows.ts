import type { Plain } from '@tideline/contracts';
import type { HeldProposal } from '@tideline/contracts/policy';
import type { Step } from '../basics/tally.ts';
import { figure, span } from '../basics/wording.ts';
import type { Activity } from './activity.ts';
import { MAX_HISTORY } from './check.ts';
import type { Situation } from './situation.ts';

type Held = Plain<HeldProposal>;

/** The proposals that can still be the highest, and the lowest, of their windows. The first of each list is. */
export interface Windows {
  highs: Held[];
  lows: Held[];
  watchedSinceAtMs: number | undefined;
  /** While resting: when the window lets go, whatever was proposed during the cooldown. */
  lastStepAtMs: number;
}

/** 1 keeps the highest proposal first, and -1 the lowest. */
interface Window {
  sign: 1 | -1;
  lengthMs: number;
  nowMs: number;
}

/** Joins the two neighbours that together held for the shortest time, which holds the count for a moment longer. */
function thinned(held: Held[]): Held[] {
  const spans = held.map(
    (_, index) => (held[index + 1]?.endedAtMs ?? Infinity) - (held[index - 1]?.endedAtMs ?? -Infinity),
  );
  const at = Math.max(0, spans.indexOf(Math.min(...spans)));
  return held.toSpliced(at, 2, { replicas: held[at]?.replicas ?? 0, endedAtMs: held[at + 1]?.endedAtMs });
}

function record(held: Held[], replicas: number, { sign, lengthMs, nowMs }: Window): Held[] {
  const next: Held[] = [];
  for (const proposal of held) {
    const { endedAtMs = nowMs } = proposal;
    if (sign * proposal.replicas <= sign * replicas || endedAtMs + lengthMs <= nowMs) continue;
    next.push(proposal.endedAtMs === undefined ? { replicas: proposal.replicas, endedAtMs } : proposal);
  }
  next.push({ replicas });
  return next.length > MAX_HISTORY ? thinned(next) : next;
}

function highsAfter(
  proposal: number,
  blind: boolean,
  { state, settings, current, hasNewReplicas, nowMs }: Situation,
): Held[] {
  if (settings.downWindowMs === 0) return [];
  const window: Window = { sign: 1, lengthMs: settings.downWindowMs, nowMs };
  // Without a history, the current count is taken to have been needed until now.
  const known = state.highs.length === 0 || hasNewReplicas ? record(state.highs, current, window) : state.highs;
  // While part of the demand is unknown, the last full proposal goes on holding.
  return record(known, blind ? Math.max(proposal, known.at(-1)?.replicas ?? 0) : proposal, window);
}

function lowsAfter(proposal: number, { state, settings, current, nowMs }: Situation): Held[] {
  if (settings.upWindowMs === 0) return [];
  const known = state.lows.length === 0 ? [{ replicas: current }] : state.lows;
  return record(known, proposal, { sign: -1, lengthMs: settings.upWindowMs, nowMs });
}

function lastStepAt(activity: Activity, watchedSinceAtMs: number | undefined, { settings, nowMs }: Situation): number {
  if (activity.phase !== 'resting') return Infinity;
  const quietSinceMs = activity.quietSinceAtMs ?? activity.lastActiveAtMs ?? -Infinity;
  return Math.max(quietSinceMs, watchedSinceAtMs ?? nowMs) + settings.lastStepWindowMs;
}

export function windowsAfter(proposal: number, blind: boolean, activity: Activity, situation: Situation): Windows {
  const { state, hasNewReplicas, nowMs } = situation;
  const watchedSinceAtMs = (hasNewReplicas ? undefined : state.watchedSinceAtMs) ?? (blind ? undefined : nowMs);
  const lastStepAtMs = lastStepAt(activity, watchedSinceAtMs, situation);
  const highs = highsAfter(proposal, blind, situation);
  return {
    highs: nowMs >= lastStepAtMs ? highs.slice(-1) : highs,
    lows: lowsAfter(proposal, situation),
    watchedSinceAtMs,
    lastStepAtMs,
  };
}

function hold(count: number, current: number, held: Held[], { sign, lengthMs }: Window): Step | undefined {
  const extreme = held[0]?.replicas ?? count;
  const to = sign > 0 ? Math.min(current, extreme) : Math.max(current, extreme);
  if (to === count) return undefined;
  const endedAtMs = held.findLast(({ replicas }) => sign * replicas >= sign * to)?.endedAtMs;
  return {
    code: 'StabilizationWindow',
    message: `the scale-${sign > 0 ? 'down' : 'up'} window of ${span(lengthMs)} keeps ${figure(to)}`,
    to,
    endsAtMs: endedAtMs === undefined ? undefined : endedAtMs + lengthMs,
    values: { windowMs: lengthMs },
  };
}

/** The count moves only as far as every proposal in the window agrees. */
export function windowStep(count: number, windows: Windows, situation: Situation): Step | undefined {
  const { current, settings, nowMs } = situation;
  if (count === current) return undefined;
  if (count > current) return hold(count, current, windows.lows, { sign: -1, lengthMs: settings.upWindowMs, nowMs });
  const step = hold(count, current, windows.highs, { sign: 1, lengthMs: settings.downWindowMs, nowMs });
  return step?.endsAtMs && step.endsAtMs > windows.lastStepAtMs ? { ...step, endsAtMs: windows.lastStepAtMs } : step;
}

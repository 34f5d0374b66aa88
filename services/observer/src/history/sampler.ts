// Turns what the policies of this observer do into entries for the recorder.
import type { Plain } from '@tideline/contracts';
import type { Figure } from '@tideline/contracts/recorder';
import type { PolicyView } from '@tideline/contracts/views';
import type { Controller, PolicyLoop } from '@tideline/controller';
import { merge, sameFigures, type Sample } from '@tideline/history';
import type { Cancel } from '@tideline/timing';
import type { ObserverContext } from '../context.ts';
import type { Outbox } from './outbox.ts';

interface Track {
  /** How the policy has stood since `startAtMs`. */
  open: Sample;
  /** Ended samples, merged until they are long enough to send. */
  unsent: Sample | undefined;
  evaluated: boolean;
  /** Of the last decision that was sent. */
  summary: string | undefined;
  decidedAtMs: number;
  /** When the token bucket for its decisions will be full again. Monotonic. */
  refilledMs: number;
}

const TICK_MS = 1000;
// A policy that changes ten times a second must not push the others' past out of the store.
const DECISIONS = { burst: 120, refillMs: 2000 };
const MAX_MEMBERS = 50;
const WRITTEN_BY_OTHERS = ['TargetConflict', 'TargetOwned', 'SecondInstallation'];

const within = (low: number, value: number, high: number): number => Math.min(high, Math.max(low, value));

/** Samples grow longer with the fleet, to at most 1,000 a second, and while they cannot be delivered. */
function paceOf(policies: number, failing: boolean): { shortestMs: number; longestMs: number } {
  if (failing) return { shortestMs: 30_000, longestMs: 3_600_000 };
  return { shortestMs: within(1000, policies, 30_000), longestMs: within(1000, policies * 12, 60_000) };
}

function flat(value: number | undefined): Plain<Figure> | undefined {
  return value === undefined || !Number.isFinite(value) ? undefined : { mean: value, min: value, max: value };
}

function sampleOf(view: Plain<PolicyView>, nowMs: number): Sample {
  const { current, desired, ready, max, requests } = view.capacity ?? {};
  const overruled = view.conditions.some(({ reason }) => WRITTEN_BY_OTHERS.includes(reason));
  return {
    ...{ startAtMs: nowMs, endAtMs: nowMs, max, requests },
    ...{ current: flat(current), wanted: flat(desired), ready: flat(ready) },
    signals: view.signals.map(({ name, reading }) => {
      return {
        name,
        value: flat(reading?.value),
        failed: reading?.error !== undefined,
        arrivalsTotal: reading?.arrivalsTotal,
      };
    }),
    passive: overruled || view.shadow !== undefined || view.dryRun === true,
  };
}

function summaryOf({ latest, conditions }: Plain<PolicyView>): string {
  return [latest?.reason, latest?.to, ...conditions.map(({ status, reason }) => status + reason)].join();
}

/** Gives a function that ends every sample and stops. */
export function startSampler(
  { clock, clockSteps }: Pick<ObserverContext, 'clock' | 'clockSteps'>,
  controller: Pick<Controller, 'onEvaluation' | 'find'>,
  outbox: Pick<Outbox, 'add' | 'failing'>,
): Cancel {
  const tracks = new Map<PolicyLoop, Track>();
  let steppedMs = clockSteps();
  let pace = paceOf(0, false);
  // Samples go on by the clock as it was until the next tick, which ends them all.
  const now = (): number => Math.round(clock.now() - clockSteps() + steppedMs);

  function sendUnsent({ ref: policy }: PolicyLoop, track: Track): void {
    const { unsent: value } = track;
    if (value && value.endAtMs > value.startAtMs) outbox.add({ policy, what: { case: 'sample', value } });
    track.unsent = undefined;
  }

  function cut(loop: PolicyLoop, track: Track, next: Sample): void {
    const endAtMs = Math.max(now(), track.open.startAtMs);
    const ended = { ...track.open, endAtMs };
    const long = endAtMs - ended.startAtMs >= pace.shortestMs;
    if (long && track.unsent?.startAtMs !== ended.startAtMs) sendUnsent(loop, track);
    track.unsent = track.unsent ? merge(track.unsent, ended) : ended;
    if (long) sendUnsent(loop, track);
    track.open = { ...next, startAtMs: endAtMs };
  }

  function sendDecision({ ref: policy }: PolicyLoop, track: Track, { pool: _, ...view }: Plain<PolicyView>): void {
    const nowMs = clock.monotonic();
    if (!view.latest || nowMs < track.refilledMs - DECISIONS.burst * DECISIONS.refillMs) return;
    track.refilledMs = Math.max(track.refilledMs, nowMs) + DECISIONS.refillMs;
    track.summary = summaryOf(view);
    // The time tells one decision from another.
    track.decidedAtMs =
      view.latest.decidedAtMs === Math.floor(track.decidedAtMs) ? track.decidedAtMs + 0.01 : view.latest.decidedAtMs;
    // A pool's nodes and a large budget's members would be most of the store.
    const budget = view.budget && { ...view.budget, members: view.budget.members.slice(0, MAX_MEMBERS) };
    const latest = { ...view.latest, decidedAtMs: track.decidedAtMs };
    outbox.add({ policy, what: { case: 'decision', value: { ...view, latest, budget } } });
  }

  function takeSample(loop: PolicyLoop, changed: boolean): void {
    const view = loop.view();
    const sample = sampleOf(view, now());
    const fresh = { unsent: undefined, evaluated: false, summary: undefined, decidedAtMs: 0, refilledMs: -Infinity };
    const track = tracks.get(loop) ?? { ...fresh, open: sample };
    tracks.set(loop, track);
    track.evaluated = false;
    if (!sameFigures(track.open, sample)) cut(loop, track, sample);
    // A hold begins without any change of the status, and a pool's status changes without any decision.
    if ((changed && view.latest?.acted) || summaryOf(view) !== track.summary) sendDecision(loop, track, view);
  }

  function advance(loop: PolicyLoop, track: Track, ending: boolean): void {
    if (track.evaluated && !ending) takeSample(loop, false);
    const nowMs = now();
    const unsentMs = nowMs - (track.unsent ?? track.open).startAtMs;
    if (ending || unsentMs >= (track.unsent ? pace.shortestMs : pace.longestMs)) {
      cut(loop, track, track.open);
      sendUnsent(loop, track);
    }
  }

  function tick(): void {
    cancelTick = clock.after(TICK_MS, tick);
    pace = paceOf(tracks.size, outbox.failing);
    const byMs = clockSteps() - steppedMs;
    for (const [loop, track] of tracks) {
      const gone = controller.find(loop.ref.kind, loop.policy.metadata) !== loop;
      advance(loop, track, gone || byMs !== 0);
      track.open.startAtMs += Math.round(byMs);
      if (gone) tracks.delete(loop);
    }
    steppedMs += byMs;
  }

  let cancelTick = clock.after(TICK_MS, tick);
  const stopListening = controller.onEvaluation((loop, changed) => {
    const track = tracks.get(loop);
    if (changed || !track) takeSample(loop, changed);
    else track.evaluated = true;
  });
  return () => {
    cancelTick();
    stopListening();
    for (const [loop, track] of tracks) advance(loop, track, true);
  };
}

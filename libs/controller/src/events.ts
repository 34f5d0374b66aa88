// Merges and limits one policy's Events, as client-go's correlator does, but by counting what it holds back.
import type { Plain } from '@tideline/contracts';
import type { PolicyEvent } from '@tideline/contracts/actuator';
import { clip, type Problem, type ScalingEvent } from '@tideline/scaling';
import { backoffMs } from '@tideline/timing';
import { withoutFigures } from './status.ts';

/** The latest Event of one reason, with the token bucket that limits the writes for that reason. */
interface Series {
  event: Plain<PolicyEvent>;
  unsent: boolean;
  lastSeenMs: number;
  /** When the bucket will be full again. */
  refilledMs: number;
}

/** All times are monotonic. */
export interface EventLog {
  series: Series[];
  /** Events that a later one of the same reason has replaced before they were sent. */
  earlier: Plain<PolicyEvent>[];
  /** Set while Events cannot be written although statuses can. */
  retry?: { failures: number; atMs: number } | undefined;
}

const REFILL_MS = 30_000;
// Changes of health repeat themselves when a source flaps; changes of count are each worth an Event.
const BURST = { health: 3, other: 25 };
/** After this long without a repeat, an Event is a new one. */
const SERIES_LIFE_MS = 600_000;
const RETRY = { firstMs: 1000, maxMs: 60_000 };
const RECOVERED = 'Recovered';

const isAboutHealth = ({ warning, reason }: ScalingEvent): boolean => warning === true || reason === RECOVERED;

/** An Event for a policy that stops working, fails in a new way, or recovers. */
export function readinessEvents(before: Problem | undefined, after: Problem | undefined): ScalingEvent[] {
  if (before?.reason === after?.reason) return [];
  if (after) return [{ reason: after.reason, message: after.message, warning: true }];
  return [{ reason: RECOVERED, message: `No longer ${before?.reason ?? ''}` }];
}

function allowedFromMs({ event, refilledMs }: Series): number {
  return refilledMs - REFILL_MS * ((isAboutHealth(event) ? BURST.health : BURST.other) - 1);
}

function repeats({ event }: Series, next: ScalingEvent): boolean {
  return isAboutHealth(next) && withoutFigures(event.message) === withoutFigures(next.message);
}

/** `origin` names the evaluation, and so a series that starts with it. */
export function recordEvent(
  log: EventLog,
  given: ScalingEvent,
  origin: { traceId: string; atMs: number },
  nowMs: number,
): void {
  const next = { reason: given.reason, message: clip(given.message), warning: given.warning ?? false };
  const event = { ...next, traceId: origin.traceId, happenedAtMs: origin.atMs };
  const alone = { ...event, series: `${origin.traceId} ${next.message}`, count: 1 };
  log.series = log.series.filter(({ unsent, lastSeenMs }) => unsent || nowMs < lastSeenMs + SERIES_LIFE_MS);
  const known = log.series.find((series) => series.event.reason === next.reason);
  if (!known) {
    log.series.push({ event: alone, unsent: true, lastSeenMs: nowMs, refilledMs: nowMs });
    return;
  }
  const merges = repeats(known, next) || nowMs < allowedFromMs(known) + (known.unsent ? REFILL_MS : 0);
  if (known.unsent && !merges) log.earlier.push(spend(known, nowMs));
  known.event = merges ? { ...event, series: known.event.series, count: known.event.count + 1 } : alone;
  [known.unsent, known.lastSeenMs] = [true, nowMs];
}

function spend(series: Series, nowMs: number): Plain<PolicyEvent> {
  series.refilledMs = Math.max(series.refilledMs, nowMs) + REFILL_MS;
  series.unsent = false;
  return series.event;
}

/** Takes the Events that may be written now, oldest first. `all` ignores the limit, for the last report. */
export function takeEvents(log: EventLog, nowMs: number, all: boolean): Plain<PolicyEvent>[] {
  if (!all && nowMs < (log.retry?.atMs ?? -Infinity)) return [];
  const due = log.series.filter((series) => series.unsent && (all || nowMs >= allowedFromMs(series)));
  const taken = [...log.earlier.splice(0), ...due.map((series) => spend(series, nowMs))];
  return taken.sort((a, b) => (a.happenedAtMs ?? 0) - (b.happenedAtMs ?? 0));
}

/** Takes back Events that could not be delivered. Only the latest few are worth keeping through an outage. */
export function returnEvents(log: EventLog, events: Plain<PolicyEvent>[]): void {
  log.earlier = [...events, ...log.earlier].slice(-BURST.other);
}

/** After a report whose status was written: takes back the last `unwritten` of its Events, to try them later. */
export function confirmEvents(log: EventLog, sent: Plain<PolicyEvent>[], unwritten: number, nowMs: number): void {
  if (sent.length === 0) return;
  const failures = (log.retry?.failures ?? 0) + 1;
  log.retry = unwritten > 0 ? { failures, atMs: nowMs + backoffMs(failures, RETRY) } : undefined;
  if (unwritten > 0) returnEvents(log, sent.slice(-unwritten));
}

/** When an Event will next be ready to write, or Infinity. */
export function nextEventMs({ series, earlier, retry }: EventLog): number {
  if (earlier.length > 0) return retry?.atMs ?? 0;
  return Math.min(...series.filter(({ unsent }) => unsent).map(allowedFromMs));
}

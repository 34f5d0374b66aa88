// Writers that show only by their effects: one that sets the count back, and a webhook that alters each write.
// They are named, and not fought at full speed.
import type { Plain } from '@tideline/contracts';
import type { Obstacle } from '@tideline/contracts/replicas';
import { figure } from '../basics/wording.ts';
import type { ConditionState, Problem } from '../status.ts';

const REPLICAS_OVERWRITTEN = 'ReplicasOverwritten';
/** The API server stored another count than the one that was written. */
export const WRITE_ALTERED = 'WriteAltered';

/** The field manager of Tideline's own writes. */
const OWN_MANAGER = 'tideline';
const FORGET_AFTER_MS = 600_000;
const PAUSE = { firstMs: 5000, maxMs: 120_000 };
const ALTERED_PAUSE_MS = 60_000;

interface Move {
  from: number;
  to: number;
}

interface ForeignWrite extends Move {
  manager: string | undefined;
  seenAtMs: number;
}

export interface OtherWriters {
  /** Someone else's change, until Tideline next moves the count. */
  pending?: ForeignWrite | undefined;
  /** The latest one that Tideline took back, and how many it has taken back in a row. */
  undone?: (ForeignWrite & { times: number; undoneAtMs: number }) | undefined;
  altered?: { obstacle: Plain<Obstacle>; alteredAtMs: number } | undefined;
}

function within<Item>(item: Item | undefined, endsAtMs: (item: Item) => number, nowMs: number): Item | undefined {
  return item && nowMs < endsAtMs(item) ? item : undefined;
}

/** `move` is a change of the count that no action of this policy is known to have made. */
export function noteCount(
  { pending, undone, altered }: OtherWriters,
  move: (Move & { manager: string | undefined }) | undefined,
  nowMs: number,
): OtherWriters {
  const foreign = move && move.manager !== OWN_MANAGER;
  return {
    pending: foreign ? { ...move, seenAtMs: nowMs } : within(pending, (it) => it.seenAtMs + FORGET_AFTER_MS, nowMs),
    undone: within(undone, (it) => it.undoneAtMs + FORGET_AFTER_MS, nowMs),
    altered: within(altered, (it) => it.alteredAtMs + ALTERED_PAUSE_MS, nowMs),
  };
}

export function undoes({ pending }: OtherWriters, { from, to }: Move): boolean {
  return pending !== undefined && (pending.to - pending.from) * (to - from) < 0;
}

export function afterOwnMove(others: OtherWriters, move: Move, nowMs: number): OtherWriters {
  const { pending, undone } = others;
  if (!pending || !undoes(others, move)) return { undone };
  return { undone: { ...pending, times: (undone?.times ?? 0) + 1, undoneAtMs: nowMs } };
}

export function afterAlteredWrite(others: OtherWriters, move: Move, { message }: Problem, nowMs: number): OtherWriters {
  const obstacle = { reason: WRITE_ALTERED, message, blocks: move.to > move.from ? 'ScaleUp' : 'ScaleDown' };
  return { ...others, altered: { obstacle, alteredAtMs: nowMs } };
}

/** From the third round of a fight, until when the count is left as the other writer set it. */
export function pausedUntilMs({ pending, undone }: OtherWriters, outsideBounds: boolean): number {
  if (!pending || !undone || undone.times < 2) return -Infinity;
  const pauseMs = Math.min(PAUSE.firstMs * 2 ** (undone.times - 2), outsideBounds ? PAUSE.firstMs : PAUSE.maxMs);
  return undone.undoneAtMs + pauseMs;
}

/** When what is remembered next changes by itself. */
export function forgetsAtMs({ undone, altered }: OtherWriters): number {
  return Math.min(
    (undone?.undoneAtMs ?? Infinity) + FORGET_AFTER_MS,
    (altered?.alteredAtMs ?? Infinity) + ALTERED_PAUSE_MS,
  );
}

export function overwriteOf({ undone }: OtherWriters): (Problem & { repeated: boolean }) | undefined {
  if (!undone) return undefined;
  const writer = undone.manager === undefined ? 'another writer' : `the field manager "${undone.manager}"`;
  const message =
    `${writer} set the count to ${figure(undone.to)}, against this policy; ` +
    'remove replicas from what it applies, or pause the policy to scale by hand';
  return { reason: REPLICAS_OVERWRITTEN, message, repeated: undone.times > 1 };
}

export function overwrittenConditions(others: OtherWriters): ConditionState[] {
  const overwrite = overwriteOf(others);
  return overwrite
    ? [{ type: 'Overwritten', status: 'True', reason: overwrite.reason, message: overwrite.message }]
    : [];
}

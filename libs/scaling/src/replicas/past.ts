import type { Plain } from '@tideline/contracts';
import type { CountChange, ReplicaCheckpoint, ReplicaState } from '@tideline/contracts/policy';
import { MAX_HISTORY } from './check.ts';
import type { Settings } from './settings.ts';

export const NO_STATE: Plain<ReplicaState> = { highs: [], lows: [], changes: [], signals: [] };
export const NO_CHECKPOINT: Plain<ReplicaCheckpoint> = { signals: [] };

/** When and how the count has changed. */
export interface Past {
  lastScaleAtMs: number | undefined;
  lastScaleUpAtMs: number | undefined;
  changes: Plain<CountChange>[];
}

function stillCounting(changes: Plain<CountChange>[], { up, down }: Settings, nowMs: number): Plain<CountChange>[] {
  if (up.limits.length + down.limits.length === 0) return [];
  const longestMs = Math.max(...[...up.limits, ...down.limits].map(({ periodMs }) => periodMs));
  const recent = changes.filter(({ changedAtMs }) => nowMs < changedAtMs + longestMs);
  const [oldest, next, ...rest] = recent;
  if (recent.length <= MAX_HISTORY || !oldest || !next) return recent;
  // The oldest change counts for a little longer, as part of the next.
  const by = oldest.by === undefined || next.by === undefined ? undefined : oldest.by + next.by;
  return [{ changedAtMs: next.changedAtMs, by }, ...rest];
}

export function afterChange(past: Past, by: number, settings: Settings, nowMs: number): Past {
  if (by === 0) return past;
  return {
    lastScaleAtMs: nowMs,
    lastScaleUpAtMs: by > 0 ? nowMs : past.lastScaleUpAtMs,
    changes: stillCounting([...past.changes, { changedAtMs: nowMs, by }], settings, nowMs),
  };
}

/** The past as the state has it, and any change that it missed: one made by hand, or whose answer was dropped. */
export function recall(state: Plain<ReplicaState>, current: number, settings: Settings, nowMs: number): Past {
  const { lastScaleAtMs, lastScaleUpAtMs } = state.checkpoint ?? NO_CHECKPOINT;
  const restarted = state.replicas === undefined && lastScaleAtMs !== undefined;
  const changes = stillCounting(restarted ? [{ changedAtMs: lastScaleAtMs }] : state.changes, settings, nowMs);
  return afterChange(
    { lastScaleAtMs, lastScaleUpAtMs, changes },
    current - (state.replicas ?? current),
    settings,
    nowMs,
  );
}

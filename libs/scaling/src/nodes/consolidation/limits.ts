// What keeps consolidation from turning into churn.
import type { Plain } from '@tideline/contracts';
import { InvalidField } from '@tideline/contracts';
import type { ConsolidationCheckpoint, ConsolidationPolicy, Placement } from '@tideline/contracts/nodes';
import { DEFAULTS } from '../../defaults/index.ts';
import { checkSchedules, overridesAt } from '../../schedules/index.ts';
import { timeOf } from '../pool.ts';
import type { Plan } from '../step.ts';
import { counted } from '../wording.ts';
import type { Group } from './scheduler.ts';

const HOUR_MS = 3_600_000;
/** A rollout that has made no pod for this long is stuck, and holds up only the nodes that its pods are on. */
const ROLLOUT_MS = 600_000;
/** After a purchase that undid a move, for how many holds no other is started. */
const REGRET_HOLDS = 3;
/** For how many holds a node that could not be emptied gives way to others. */
const RETRY_HOLDS = 6;
const LEAST_RETRY_MS = 60_000;

export type Memory = Plain<ConsolidationCheckpoint>;
export type Rules = Omit<typeof DEFAULTS.consolidation, 'podsPerNode'> & Pick<Plain<ConsolidationPolicy>, 'quietHours'>;

export interface Context extends Plan {
  rules: Rules;
  placement: Plain<Placement>;
  saved: Memory;
  /** The saved evictions, by workload. */
  evicted: ReadonlyMap<string, Memory['evictions']>;
}

export function rulesOf(policy: Plain<ConsolidationPolicy>): Rules {
  const rule = (name: Exclude<keyof Rules, 'quietHours'>): number => policy[name] ?? DEFAULTS.consolidation[name];
  return {
    threshold: rule('threshold'),
    holdMs: rule('holdMs'),
    slack: rule('slack'),
    evictionsPerHour: rule('evictionsPerHour'),
    quietHours: policy.quietHours,
  };
}

function quietHoursOf({ rules: { quietHours }, nowMs, reached }: Context): string | undefined {
  try {
    checkSchedules(quietHours);
  } catch (error) {
    if (!(error instanceof InvalidField)) throw error;
    // The API server cannot check a time zone. Only evictions stop for it, and the pool is still sized.
    return `consolidation.${error.field.replace('schedules', 'quietHours')} ${error.problem}`;
  }
  const { open, nextEdgeAtMs } = overridesAt(quietHours, nowMs);
  if (nextEdgeAtMs !== undefined) reached(nextEdgeAtMs);
  return open[0] === undefined ? undefined : `the quiet hours ${open[0]} are on`;
}

/** Why no pod of the pool may be evicted now. */
export function moratoriumOf(context: Context): string | undefined {
  const { rollout, rolloutAtMs } = context.placement;
  if (context.rules.evictionsPerHour === 0) return 'evictionsPerHour is 0';
  const rolling = rollout !== undefined && !context.reached((rolloutAtMs ?? 0) + ROLLOUT_MS);
  return quietHoursOf(context) ?? (rolling ? `${rollout} is rolling out` : undefined);
}

export const retryMsOf = ({ holdMs }: Rules): number => Math.max(LEAST_RETRY_MS, RETRY_HOLDS * holdMs);

export function wasCalledOff({ saved, rules, reached }: Context, node: string): boolean {
  return !reached((timeOf(saved.calledOffAtMs, node) ?? -Infinity) + retryMsOf(rules));
}

/** Why no move is started, or none on this node, after what happened to the last. */
export function cooldownOf(context: Context, node: string): string | undefined {
  const { saved, rules, reached } = context;
  if (wasCalledOff(context, node)) return 'its last move was called off';
  // Whatever called it off may hold for the next node too.
  const latestMs = Object.values(saved.calledOffAtMs).reduce((a, b) => Math.max(a, b), -Infinity);
  if (!reached(latestMs + rules.holdMs)) return "another node's move has just been called off";
  const regretted = !reached((saved.regrettedAtMs ?? -Infinity) + REGRET_HOLDS * rules.holdMs);
  return regretted ? 'a node had to be bought soon after the last move' : undefined;
}

/** Why these pods may not all be evicted within their workloads' hourly limits. */
export function limitOf({ evicted, rules, reached }: Context, pods: Group[]): string | undefined {
  for (const [workload, { length }] of Map.groupBy(pods, (pod) => pod.workload)) {
    const times = evicted.get(workload) ?? [];
    const allowed = rules.evictionsPerHour - length;
    // The newest eviction that must have left the hour for these to fit.
    const blocking = allowed < 0 ? Infinity : times.at(-1 - allowed)?.atMs;
    if (blocking === undefined || reached(blocking + HOUR_MS)) continue;
    return `moving ${counted(length, 'pod')} of ${workload} would pass evictionsPerHour`;
  }
  return undefined;
}

export function evictionsAfter({ saved, nowMs }: Context, { workload }: Group): Pick<Memory, 'evictions' | 'evicted'> {
  const recent = saved.evictions.filter(({ atMs }) => nowMs - atMs < HOUR_MS);
  return { evictions: [...recent, { workload, atMs: nowMs }], evicted: saved.evicted + 1 };
}

/** The checkpoint after a purchase. */
export function regretOf({ settings, checkpoint: { consolidation: saved }, nowMs }: Plan): Memory | undefined {
  if (!settings.consolidation || saved?.movedAtMs === undefined) return saved;
  return nowMs - saved.movedAtMs < rulesOf(settings.consolidation).holdMs ? { ...saved, regrettedAtMs: nowMs } : saved;
}

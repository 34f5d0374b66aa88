import type { Plain } from '@tideline/contracts';
import type { DirectionPolicy, RateLimit } from '@tideline/contracts/policy';
import { clamp, roundDown, roundUp } from '../basics/counts.ts';
import { sooner } from '../basics/deadline.ts';
import type { Step } from '../basics/tally.ts';
import { figure, span } from '../basics/wording.ts';
import type { Situation } from './situation.ts';

function directionOf(count: number, { current, settings }: Situation): Plain<DirectionPolicy> | undefined {
  if (count === current) return undefined;
  return count > current ? settings.up : settings.down;
}

function waitStep(
  code: string,
  event: string,
  wait: { sinceMs?: number; delayMs?: number },
  { current, nowMs }: Situation,
): Step | undefined {
  const { sinceMs = -Infinity, delayMs } = wait;
  if (!delayMs || !(nowMs < sinceMs + delayMs)) return undefined;
  const message = `the count stays at ${figure(current)} for ${span(delayMs)} after ${event}`;
  return { code, message, to: current, endsAtMs: sinceMs + delayMs, values: { delayMs } };
}

export function delayAfterScaleUpStep(count: number, situation: Situation): Step | undefined {
  const wait = { sinceMs: situation.past.lastScaleUpAtMs, delayMs: directionOf(count, situation)?.delayAfterScaleUpMs };
  return waitStep('DelayAfterScaleUp', 'a scale-up', wait, situation);
}

export function delayStep(count: number, situation: Situation): Step | undefined {
  const wait = { sinceMs: situation.past.lastScaleAtMs, delayMs: directionOf(count, situation)?.delayMs };
  return waitStep('StepDelay', 'a change', wait, situation);
}

/** How many replicas one limit lets the count move from here. */
function allowance(
  { replicas, percent = 0, periodMs }: Plain<RateLimit>,
  sign: number,
  { past, current, nowMs }: Situation,
): number {
  let start = current;
  for (const { changedAtMs, by } of past.changes) {
    if (changedAtMs + periodMs <= nowMs) continue;
    if (by === undefined) return 0;
    start -= by;
  }
  if (replicas !== undefined) return sign * (start - current) + replicas;
  const factor = Math.max(0, 1 + (sign * percent) / 100);
  // A percentage of nothing would never leave zero.
  return sign > 0 ? Math.max(1, roundUp(start * factor)) - current : current - roundDown(start * factor);
}

function nextRelease(limits: Plain<RateLimit>[], { past, nowMs }: Situation): number | undefined {
  let releaseMs: number | undefined;
  for (const { periodMs } of limits) {
    releaseMs = sooner(releaseMs, nowMs + periodMs, nowMs);
    for (const { changedAtMs } of past.changes) releaseMs = sooner(releaseMs, changedAtMs + periodMs, nowMs);
  }
  return releaseMs;
}

export function rateLimitStep(count: number, situation: Situation): Step | undefined {
  const direction = directionOf(count, situation);
  if (!direction?.limits.length) return undefined;
  const { current } = situation;
  const sign = Math.sign(count - current);
  const allowances = direction.limits.map((limit) => allowance(limit, sign, situation));
  const allowed = Math.max(0, (direction.select === 'Min' ? Math.min : Math.max)(...allowances));
  if (Math.abs(count - current) <= allowed) return undefined;
  const to = current + sign * allowed;
  const message = `the rate limit allows ${figure(to)} for now`;
  return { code: 'RateLimit', message, to, endsAtMs: nextRelease(direction.limits, situation), values: {} };
}

export function stepLimitStep(count: number, situation: Situation): Step | undefined {
  const { maxStep, delayMs } = directionOf(count, situation) ?? {};
  const { current, nowMs } = situation;
  if (maxStep === undefined || Math.abs(count - current) <= maxStep) return undefined;
  const to = clamp(count, current - maxStep, current + maxStep);
  const message = `one step of ${figure(maxStep)} leads to ${figure(to)}`;
  return { code: 'StepLimit', message, to, endsAtMs: delayMs ? nowMs + delayMs : undefined, values: { maxStep } };
}

export function disabledStep(count: number, situation: Situation): Step | undefined {
  if (!directionOf(count, situation)?.disabled) return undefined;
  const { current } = situation;
  const [code, direction] = count > current ? ['ScaleUpDisabled', 'up'] : ['ScaleDownDisabled', 'down'];
  return { code, message: `scaling ${direction} is disabled`, to: current, values: {} };
}

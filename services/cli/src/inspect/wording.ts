import type { Plain } from '@tideline/contracts';
import type { Reading } from '@tideline/contracts/evaluation';
import type { ConditionView, PolicyView } from '@tideline/contracts/views';

export function countText(count: number | undefined): string {
  return count === undefined ? '-' : String(count);
}

export function figure(value: number): string {
  return String(Math.abs(value) >= 1 ? Math.round(value * 100) / 100 : Number(value.toPrecision(3)));
}

export function readingText(reading: Plain<Reading> | undefined): string {
  if (!reading) return 'unread';
  if (reading.error !== undefined) return 'error';
  return reading.value === undefined ? 'no data' : figure(reading.value);
}

export function conditionWith(view: Plain<PolicyView>, type: string, status: string): Plain<ConditionView> | undefined {
  return view.conditions.find((condition) => condition.type === type && condition.status === status);
}

const STATES = [
  ['Paused', 'True', 'Paused'],
  ['Fallback', 'True', 'Fallback'],
  ['Ready', 'False', 'NotReady'],
  ['Limited', 'True', 'Limited'],
  ['Active', 'True', 'Active'],
  ['Active', 'False', 'Idle'],
  ['Ready', 'True', 'Ready'],
] as const;

/** The one word for a policy's conditions, the most pressing first. */
export function stateOf(view: Plain<PolicyView>): string {
  if (view.shadow && !conditionWith(view, 'Ready', 'False')) return 'Shadow';
  if (view.dryRun && !conditionWith(view, 'Ready', 'False')) return 'DryRun';
  return STATES.find(([type, status]) => conditionWith(view, type, status))?.[2] ?? 'Pending';
}

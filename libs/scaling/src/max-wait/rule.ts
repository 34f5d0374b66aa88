import { InvalidField, type Plain } from '@tideline/contracts';
import type { MaxWaitRule } from '@tideline/contracts/max_wait';

export const DEFAULT_ON_TIME_SHARE = 0.99;

function isPositive(value: number): boolean {
  return Number.isFinite(value) && value > 0;
}

/** Throws InvalidField, with a path inside the rule, unless the rule can be followed. */
export function checkMaxWaitRule(rule: Plain<MaxWaitRule>): void {
  const { maxWaitMs, onTimeShare = DEFAULT_ON_TIME_SHARE, speedHint = 1, startupHintMs = 0 } = rule;
  if (!isPositive(maxWaitMs)) throw new InvalidField('maxWaitMs', 'must be above 0');
  if (!(onTimeShare >= 0.5 && onTimeShare < 1)) throw new InvalidField('onTimeShare', 'must be from 0.5 to below 1');
  if (!isPositive(speedHint)) throw new InvalidField('speedHint', 'must be above 0');
  if (startupHintMs !== 0 && !isPositive(startupHintMs)) throw new InvalidField('startupHintMs', 'must be 0 or more');
}

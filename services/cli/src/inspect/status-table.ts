import { settlingReason, type Plain } from '@tideline/contracts';
import type { PolicyView } from '@tideline/contracts/views';
import { labelOf } from '../client/policy-kinds.ts';
import { relativeTime } from '../terminal/times.ts';
import { shadowText } from './kind-sections.ts';
import { conditionWith, countText, readingText, stateOf } from './wording.ts';

const COLUMNS = ['NAME', 'CURRENT', 'READY', 'DESIRED', 'RANGE', 'STATE', 'SIGNALS', 'REASON'];
const MAX_SIGNALS_SHOWN = 3;

function signalsText({ signals }: Plain<PolicyView>): string {
  // An unknown signal holds the count, so it is the last to be left out.
  const isKnown = ({ reading }: (typeof signals)[number]): number => Number(reading?.value !== undefined);
  const shown = signals.toSorted((a, b) => isKnown(a) - isKnown(b)).slice(0, MAX_SIGNALS_SHOWN);
  const more = signals.length > shown.length ? [`+${String(signals.length - shown.length)}`] : [];
  return [...shown.map(({ name, reading }) => `${name}=${readingText(reading)}`), ...more].join(', ') || '-';
}

function reasonText(view: Plain<PolicyView>, nowMs: number): string {
  const trouble = conditionWith(view, 'Ready', 'False');
  if (trouble) return trouble.reason;
  if (view.shadow) return shadowText(view.shadow, nowMs);
  const { code = '-', endsAtMs = 0 } = settlingReason(view.latest) ?? {};
  return endsAtMs > nowMs ? `${code}, ends ${relativeTime(endsAtMs, nowMs)}` : code;
}

export function statusHeader(withNamespace: boolean): string[] {
  return withNamespace ? ['NAMESPACE', ...COLUMNS] : COLUMNS;
}

export function nameCells({ policy }: Plain<PolicyView>, withNamespace: boolean): string[] {
  const { namespace = '', kind = '', name = '' } = policy ?? {};
  return [...(withNamespace ? [namespace || '-'] : []), labelOf({ kind, name })];
}

export function statusRow(view: Plain<PolicyView>, withNamespace: boolean, nowMs: number): string[] {
  const { current, ready, desired, min, max } = view.capacity ?? {};
  return [
    ...nameCells(view, withNamespace),
    ...[current, ready, desired].map(countText),
    max === undefined ? '-' : `${countText(min)}-${countText(max)}`,
    stateOf(view),
    signalsText(view),
    reasonText(view, nowMs),
  ];
}

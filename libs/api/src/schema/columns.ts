import type { PrinterColumn } from './kind.ts';

/** Shows whether the condition of that type is True. */
export function conditionColumn(type: string): PrinterColumn {
  return { name: type, type: 'string', jsonPath: `.status.conditions[?(@.type=="${type}")].status` };
}

export const READY_COLUMN: PrinterColumn = conditionColumn('Ready');
export const REASON_COLUMN: PrinterColumn = { name: 'Reason', type: 'string', jsonPath: '.status.lastDecision.reason' };

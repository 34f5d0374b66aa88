import { Refusal } from './refusal.ts';

/** Refuses a decision that was not made after the last step on record, so that no step is taken twice. */
export function checkClaimOrder(recorded: number, after: number): void {
  if (recorded !== after) throw new Refusal('Stale', `step ${String(recorded)} was claimed since this decision`);
}

import type { Reason } from './gen/tideline/v1/evaluation_pb.ts';
import type { DecisionRecord } from './gen/tideline/v1/views_pb.ts';
import type { Plain } from './plain.ts';

/** The step that gave a decision its count. */
export function settlingReason(record: Plain<DecisionRecord> | undefined): Plain<Reason> | undefined {
  const named = record?.reasons.filter(({ code }) => code === record.reason) ?? [];
  // Several signals may use the same rule, and then the one that asked for the count has settled it.
  return named.findLast(({ to }) => to === record?.to) ?? named.at(-1) ?? record?.reasons.at(-1);
}

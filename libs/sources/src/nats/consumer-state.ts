import { SourceError } from '../source-error.ts';
import type { Measurement } from '../source.ts';

/** What both the client API and the monitoring endpoint say about a consumer. */
export interface ConsumerState {
  num_pending?: number;
  num_ack_pending?: number;
  delivered?: { consumer_seq?: number };
}

export function measureConsumer({
  num_pending: pending,
  num_ack_pending: inProgress = 0,
  delivered,
}: ConsumerState): Measurement {
  if (typeof pending !== 'number') throw new SourceError('InvalidReply', "the consumer's state has no num_pending");
  // The stream's sequence would also count subjects that the consumer filters out. This one counts a redelivery as
  // new work, which it is.
  const deliveries = delivered?.consumer_seq ?? 0;
  return {
    value: pending + inProgress,
    inProgress,
    arrivalsTotal: deliveries + pending,
    completionsTotal: Math.max(0, deliveries - inProgress),
  };
}

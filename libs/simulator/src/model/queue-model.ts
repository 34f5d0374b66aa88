/** The workload that a trace is replayed against. Controllers are never shown it. */
export interface QueueModel {
  /** Messages that one replica serves in a second. */
  speed: number;
  /** Whole seconds from asking for a replica until it serves. It is paid for throughout. */
  startupSeconds: number;
  /** A message is on time if it waits at most this long. */
  maxWaitSeconds: number;
  maxReplicas: number;
}

export const DEFAULT_MODEL: QueueModel = { speed: 1, startupSeconds: 60, maxWaitSeconds: 10, maxReplicas: 1000 };

/** Arrivals in each second of a run. */
export interface Demand {
  startAtMs: number;
  arrivals: Float64Array;
}

/** The queue at the start of a second. Amounts are fractions of messages, summed since the run began. */
export interface QueueView {
  second: number;
  arrived: number;
  served: number;
  replicas: number;
  readyReplicas: number;
}

/** Called once a second; returns the replica count to set. */
export type Controller = (view: Readonly<QueueView>) => number;

/** What a policy gets for a field that it leaves out. The decisions, the schemas and the reference all read it here. */
export const DEFAULTS = {
  intervalMs: 5000,
  settleMs: 15_000,
  /** For the cooldown and for the scale-down window. */
  holdMs: 300_000,
  startTimeoutMs: 600_000,
  scaleDownTolerance: 0.1,
  fallbackAfterMs: 30_000,
  capacityUtilization: 0.8,
  busyShare: { upThreshold: 0.8, downThreshold: 0.3, upFactor: 1.3, downFactor: 0.7 },
  jobs: { startupGraceMs: 5000, historyLimit: 100 },
  worker: { cleanupTimeoutMs: 600_000 },
  githubWebhook: { durationMs: 3_600_000, queuedDurationMs: 86_400_000 },
  nodes: {
    maxNodes: 10,
    podsPerNode: 8,
    holdMs: 120_000,
    joinTimeoutMs: 900_000,
    firstBackoffMs: 10_000,
    maxBackoffMs: 300_000,
  },
  consolidation: { threshold: 0.6, holdMs: 600_000, slack: 0.05, evictionsPerHour: 10, podsPerNode: 110 },
};

import type { Plain } from '@tideline/contracts';
import type { ReplicaPolicy } from '@tideline/contracts/policy';
import { prepare } from '@tideline/scaling/replicas';
import { sweepHpa, type HpaSweep } from './model/hpa-sweep.ts';
import type { HpaMetric } from './model/hpa.ts';
import { createPolicyController } from './model/policy-controller.ts';
import { DEFAULT_MODEL, type Demand, type QueueModel } from './model/queue-model.ts';
import { replay, type Outcome } from './model/replay.ts';
import { createSimulatedSource, type SourceDetail } from './model/simulated-source.ts';
import { recordTimeline, type Timeline } from './model/timeline.ts';

const DEFAULT_ON_TIME_SHARE = 0.99;
const PROGRESS_EVERY_SECONDS = 3600;

/** A policy, and which of its signals reads the queue. */
export interface SimulatedPolicy {
  policy: Plain<ReplicaPolicy>;
  signal: string;
}

/** What is not given here is taken from the policy, or else from the default model. */
export interface SimulationOptions {
  /** Default: one signal with `maxWait`, and nothing else set. */
  policy?: SimulatedPolicy | undefined;
  speed?: number | undefined;
  startupSeconds?: number | undefined;
  maxWaitSeconds?: number | undefined;
  onTimeShare?: number | undefined;
  maxReplicas?: number | undefined;
  source?: SourceDetail | undefined;
  /** Whole seconds between readings. Default 1, as a source that sends hints is read whenever it changes. */
  intervalSeconds?: number | undefined;
  /** Also tunes an HPA on each of these metrics. */
  compare?: HpaMetric[] | undefined;
  onProgress?: ((task: string, done: number) => void) | undefined;
}

export interface Simulation extends Outcome {
  model: QueueModel & { onTimeShare: number; source: SourceDetail; intervalSeconds: number };
  startAtMs: number;
  seconds: number;
  hpa: Partial<Record<HpaMetric, HpaSweep>>;
  timeline: Timeline;
}

export const HPA_NAMES: Record<HpaMetric, string> = { arrivalRate: 'HPA on arrival rate', backlog: 'HPA on backlog' };

function defaultsOf(given: SimulatedPolicy | undefined): Simulation['model'] {
  const base = { ...DEFAULT_MODEL, onTimeShare: DEFAULT_ON_TIME_SHARE, source: 'full' as const, intervalSeconds: 1 };
  if (!given) return base;
  const { maxWait, intervalMs = 1000 } = given.policy.signals.find(({ name }) => name === given.signal) ?? {};
  return {
    ...base,
    maxWaitSeconds: maxWait ? maxWait.maxWaitMs / 1000 : base.maxWaitSeconds,
    onTimeShare: maxWait?.onTimeShare ?? base.onTimeShare,
    maxReplicas: given.policy.maxReplicas ?? base.maxReplicas,
    intervalSeconds: Math.ceil(intervalMs / 1000),
  };
}

function modelOf(options: SimulationOptions): Simulation['model'] {
  const defaults = defaultsOf(options.policy);
  const given = Object.entries(options).filter(([name, value]) => name in defaults && value !== undefined);
  return { ...defaults, ...Object.fromEntries(given) };
}

function defaultPolicy({
  maxWaitSeconds,
  onTimeShare,
  maxReplicas,
  intervalSeconds,
}: Simulation['model']): SimulatedPolicy {
  const maxWait = { maxWaitMs: maxWaitSeconds * 1000, onTimeShare };
  const signals = [{ name: 'queue', maxWait, intervalMs: intervalSeconds * 1000 }];
  return { policy: { maxReplicas, signals, schedules: [] }, signal: 'queue' };
}

/** Replays demand through the function that the decider runs. It is told only what a live source would tell it. */
export async function simulate(demand: Demand, options: SimulationOptions = {}): Promise<Simulation> {
  const { compare = [], onProgress } = options;
  const model = modelOf(options);
  const { policy, signal } = options.policy ?? defaultPolicy(model);
  await prepare(policy);

  const { startAtMs } = demand;
  const seconds = demand.arrivals.length;
  const count = createSimulatedSource(model.source, model.speed);
  const controller = createPolicyController(policy, {
    signal,
    count,
    intervalSeconds: model.intervalSeconds,
    startAtMs,
  });
  const { timeline, watch } = recordTimeline(seconds);
  // The policy applies its own maximum, which a schedule may raise.
  const outcome = replay(
    demand,
    { ...model, maxReplicas: options.maxReplicas ?? Infinity },
    controller,
    (view, wait) => {
      watch(view, wait);
      if (view.second % PROGRESS_EVERY_SECONDS === 0) onProgress?.('Tideline', view.second / seconds);
    },
  );

  const hpa: Simulation['hpa'] = {};
  for (const metric of compare) {
    const report = (done: number): void => onProgress?.(HPA_NAMES[metric], done);
    hpa[metric] = sweepHpa(demand, model, { metric, onTimeShare: model.onTimeShare, onProgress: report });
  }
  return { ...outcome, model, startAtMs, seconds, hpa, timeline };
}

import { createHpaController, type HpaMetric, type HpaSetting } from './hpa.ts';
import type { Demand, QueueModel } from './queue-model.ts';
import { replay, type Outcome } from './replay.ts';

const WINDOWS_SECONDS = [0, 60, 300, 900, 1800, 3600];
/** Targets, in units of one replica's speed: utilisations for the rate, and seconds of work for the backlog. */
const TARGETS: Record<HpaMetric, number[]> = {
  arrivalRate: [1, 0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05],
  backlog: [300, 120, 60, 30, 10, 5, 2, 1, 0.3],
};
const REFINEMENTS = 3;

export interface HpaTrial extends HpaSetting, Outcome {}

export interface HpaSweep {
  /** The cheapest setting that keeps the on-time share, if any does. */
  best: HpaTrial | null;
  /** The setting with the highest on-time share. */
  mostOnTime: HpaTrial;
  trials: HpaTrial[];
}

export interface SweepOptions {
  metric: HpaMetric;
  onTimeShare: number;
  onProgress?: ((done: number) => void) | undefined;
}

/** Tries ever lower targets until one keeps the share, then narrows the gap to the last that did not. */
function sweepTargets(targets: number[], onTimeShare: number, tryTarget: (target: number) => HpaTrial): void {
  let failing: number | undefined;
  let passing: number | undefined;
  for (const target of targets) {
    if (tryTarget(target).onTime >= onTimeShare) {
      passing = target;
      break;
    }
    failing = target;
  }
  for (let round = 0; round < REFINEMENTS && failing !== undefined && passing !== undefined; round++) {
    const target: number = Number(((failing + passing) / 2).toPrecision(4));
    if (tryTarget(target).onTime >= onTimeShare) passing = target;
    else failing = target;
  }
}

/** Tunes an HPA in hindsight: its target and its scale-down window, on the very trace that it is scored on. */
export function sweepHpa(demand: Demand, model: QueueModel, options: SweepOptions): HpaSweep {
  const { metric, onTimeShare, onProgress } = options;
  const targets = TARGETS[metric].map((target) => target * model.speed);
  const trials: HpaTrial[] = [];
  for (const [index, windowSeconds] of WINDOWS_SECONDS.entries()) {
    sweepTargets(targets, onTimeShare, (target) => {
      // The limit only delays an HPA that knows the rate, but damps one that sees a backlog pile up.
      const setting = { target, windowSeconds, limitsGrowth: metric === 'backlog' };
      const trial = { ...setting, ...replay(demand, model, createHpaController(metric, setting)) };
      trials.push(trial);
      return trial;
    });
    onProgress?.((index + 1) / WINDOWS_SECONDS.length);
  }
  const cheapestFirst = trials.toSorted((a, b) => a.cost - b.cost);
  return {
    best: cheapestFirst.find((trial) => trial.onTime >= onTimeShare) ?? null,
    mostOnTime: cheapestFirst.reduce((most, trial) => (trial.onTime > most.onTime ? trial : most)),
    trials,
  };
}

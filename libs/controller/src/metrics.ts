import type { Counter, Histogram, Meter, ObservableGauge } from '@opentelemetry/api';
import { counter, gauge, histogram, observedCounter } from '@tideline/telemetry';
import { sleep, type Clock } from '@tideline/timing';
import type { PolicyLoop } from './policy-loop.ts';

export interface EngineMetrics {
  evaluations: Counter;
  reaction: Histogram;
}

// A few milliseconds' work, so that a scrape holds up no timer and no hint.
const POLICIES_AT_ONCE = 100;

export function createEngineMetrics(meter: Meter): EngineMetrics {
  return {
    evaluations: counter(meter, 'tideline_evaluations_total'),
    reaction: histogram(meter, 'tideline_reaction_seconds'),
  };
}

/** Gauges for each policy. They are worked out when scraped, so a deleted policy leaves nothing behind. */
export function observePolicies(
  meter: Meter,
  clock: Clock,
  loops: () => Iterable<Pick<PolicyLoop, 'view' | 'usedSeconds'>>,
): void {
  const current = gauge(meter, 'tideline_policy_current');
  const desired = gauge(meter, 'tideline_policy_desired');
  const max = gauge(meter, 'tideline_policy_max');
  const ready = gauge(meter, 'tideline_policy_ready');
  const flapping = gauge(meter, 'tideline_policy_flapping');
  const used = observedCounter(meter, 'tideline_policy_replica_seconds_total');
  const value = gauge(meter, 'tideline_signal_value');

  meter.addBatchObservableCallback(
    async (gauges) => {
      let count = 0;
      // A copy, as a policy that is replaced meanwhile would otherwise be reported twice.
      for (const loop of [...loops()]) {
        if (++count % POLICIES_AT_ONCE === 0) await sleep(clock, 0);
        const { policy, capacity, conditions, signals } = loop.view();
        const labels = { kind: policy?.kind, namespace: policy?.namespace, name: policy?.name };
        const set = (metric: ObservableGauge, figure: number | undefined, more?: object): void => {
          if (figure !== undefined) gauges.observe(metric, figure, more ? { ...labels, ...more } : labels);
        };
        set(current, capacity?.current);
        set(desired, capacity?.desired);
        set(used, loop.usedSeconds());
        set(max, capacity?.max);
        set(ready, Number(conditions.some(({ type, status }) => type === 'Ready' && status === 'True')));
        set(flapping, Number(conditions.some(({ type }) => type === 'Flapping')));
        for (const signal of signals) set(value, signal.reading?.value, { signal: signal.name });
      }
    },
    [current, desired, max, ready, flapping, used, value],
  );
}

import type { Counter, Histogram, Meter } from '@opentelemetry/api';
import type { Plain } from '@tideline/contracts';
import type { PolicyView } from '@tideline/contracts/views';
import { durationHistogram } from '@tideline/telemetry';

export interface EngineMetrics {
  evaluations: Counter;
  reaction: Histogram;
}

export function createEngineMetrics(meter: Meter): EngineMetrics {
  return {
    evaluations: meter.createCounter('tideline_evaluations', {
      description: 'Evaluations, by kind and outcome: acted, unchanged, blocked, superseded or failed.',
    }),
    reaction: durationHistogram(
      meter,
      'tideline_reaction_seconds',
      'From the start of the read or timer behind a change to the end of its write, by kind.',
    ),
  };
}

/** Gauges for each policy. They are worked out when scraped, so a deleted policy leaves nothing behind. */
export function observePolicies(meter: Meter, views: () => Iterable<Plain<PolicyView>>): void {
  const current = meter.createObservableGauge('tideline_policy_current', {
    description: 'The replicas, Jobs or nodes that a policy has.',
  });
  const desired = meter.createObservableGauge('tideline_policy_desired', {
    description: 'The replicas, Jobs or nodes that a policy wants.',
  });
  const max = meter.createObservableGauge('tideline_policy_max', { description: 'The most that a policy allows now.' });
  const ready = meter.createObservableGauge('tideline_policy_ready', {
    description: "1 while a policy's Ready condition is True, else 0.",
  });
  const value = meter.createObservableGauge('tideline_signal_value', {
    description: "A signal's latest value; absent when it has none.",
  });

  meter.addBatchObservableCallback(
    (gauges) => {
      for (const { policy, capacity, conditions, signals } of views()) {
        const labels = { kind: policy?.kind, namespace: policy?.namespace, name: policy?.name };
        const set = (gauge: typeof ready, figure: number | undefined, more?: object): void => {
          if (figure !== undefined) gauges.observe(gauge, figure, { ...labels, ...more });
        };
        set(current, capacity?.current);
        set(desired, capacity?.desired);
        set(max, capacity?.max);
        set(ready, Number(conditions.some(({ type, status }) => type === 'Ready' && status === 'True')));
        for (const signal of signals) set(value, signal.reading?.value, { signal: signal.name });
      }
    },
    [current, desired, max, ready, value],
  );
}

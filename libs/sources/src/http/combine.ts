import { SourceError } from '../source-error.ts';
import type { Measurement } from '../source.ts';
import type { PodSettings } from './endpoints.ts';
import type { Figures } from './figures.ts';

export type PodFigures = Figures & { pod: string };

const sum = (values: number[]): number => values.reduce((total, value) => total + value);

const AGGREGATES = {
  sum,
  max: (values: number[]) => values.reduce((most, value) => Math.max(most, value)),
  min: (values: number[]) => values.reduce((least, value) => Math.min(least, value)),
  average: (values: number[]) => sum(values) / values.length,
};

/** One measurement from all pods, or none: a figure that only some pods gave would look like falling demand. */
export function combine(pods: PodFigures[], aggregate: PodSettings['aggregate'] = 'sum'): Measurement {
  const silent = pods.filter(({ value }) => value === undefined);
  if (silent.length === pods.length) return {};
  if (silent[0]) throw new SourceError('InvalidReply', `the pod ${silent[0].pod} has no value, though others do`);

  const overAll = (name: keyof Figures): number | undefined => {
    const values = pods.flatMap((figures) => figures[name] ?? []);
    return values.length === pods.length ? AGGREGATES[aggregate](values) : undefined;
  };
  const knowsBusy = pods.some(({ busy }) => busy !== undefined);
  // A pod that does not say is taken to be busy, which only spares it.
  const busyPods = pods.filter(({ busy = 1 }) => busy > 0).map(({ pod }) => pod);
  return {
    value: overAll('value'),
    inProgress: overAll('inProgress'),
    arrivalsTotal: overAll('arrivalsTotal'),
    completionsTotal: overAll('completionsTotal'),
    busyPods: knowsBusy ? busyPods.sort() : undefined,
  };
}

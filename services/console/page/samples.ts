import type { Detail } from '../src/replies.ts';

export interface Sample {
  atMs: number;
  wanted: number | undefined;
  ready: number | undefined;
  /** A signal with no value has none here either: unknown is not zero. */
  signals: Map<string, number | undefined>;
}

const KEPT_MS = 15 * 60_000;
const KEPT_POLICIES = 20;

/** The observer keeps no time series, so the page remembers what it has seen of the policies last opened. */
export function createSampleBook(): { add(detail: Detail): Sample[] } {
  const book = new Map<string, Sample[]>();
  return {
    add({ row, view, readAtMs: atMs }) {
      const key = [row.kind, row.namespace, row.name, view.policy?.uid].join('/');
      const earlier = book.get(key)?.filter((sample) => sample.atMs > atMs - KEPT_MS && sample.atMs < atMs) ?? [];
      const signals = new Map(view.signals.map(({ name, reading }) => [name, reading?.value]));
      const samples = [...earlier, { atMs, wanted: row.wanted, ready: row.ready, signals }];
      book.delete(key);
      book.set(key, samples);
      for (const old of [...book.keys()].slice(0, -KEPT_POLICIES)) book.delete(old);
      return samples;
    },
  };
}

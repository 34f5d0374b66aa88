import { expect, it } from 'vitest';
import { createCombiner } from './combine.ts';

const podsOf = (counters: Record<string, number>) =>
  Object.entries(counters).map(([pod, arrivalsTotal]) => ({ pod, value: 1, arrivalsTotal }));

it('keeps totals steady while pods leave, return and restart', () => {
  const combine = createCombiner('sum');
  const timeline: Record<string, number>[] = [{ a: 100, b: 900 }, { a: 105 }, { a: 110, b: 950 }, { a: 2, b: 953 }];
  expect(timeline.map((counters) => combine(podsOf(counters)).arrivalsTotal)).toEqual([1000, 1005, 1010, 1015]);
});

it('takes the largest total where all pods report one queue', () => {
  expect(createCombiner('max')(podsOf({ a: 100, b: 101 })).arrivalsTotal).toBe(101);
});

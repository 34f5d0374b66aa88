import { expect, test } from 'vitest';
import { pathsOf, topFor } from '../page/plot.ts';

test.each([
  [0, true, 2],
  [3, true, 4],
  [12, true, 12],
  [121, true, 160],
  [0.25, false, 0.3],
])('a peak of %d (whole: %s) has a scale up to %d', (peak, whole, top) => expect(topFor(peak, whole)).toBe(top));

test('draws steps from the left edge, and an unknown value as a gap rather than zero', () => {
  const points = [
    [-900, 4],
    [-100, 1],
    [200, 2],
    [400, undefined],
    [600, 0],
  ].map(([atMs, value]) => ({ atMs, value }));
  const { line } = pathsOf(points, { fromMs: 0, toMs: 1000, top: 4 });
  expect(line.replaceAll('.0', '')).toBe('M0 750H200V500H400M600 1000H1000');
});

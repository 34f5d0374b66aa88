import { describe, expect, it } from 'vitest';
import { createComparison } from './comparison.ts';

/** Each step is a time, KEDA's count and Tideline's. */
function compare(steps: [number, number, number][], growthOnly = false) {
  const leads: (number | undefined)[] = [];
  const comparison = createComparison({ growthOnly, onChange: (leadMs) => leads.push(leadMs) });
  for (const [nowMs, actual, wanted] of steps) comparison.note({ actual, wanted }, nowMs);
  return { leads, view: comparison.view(100) };
}

describe('the comparison with KEDA', () => {
  it("dates each step of KEDA's ramp from when Tideline first wanted that many", () => {
    const { leads, view } = compare([
      [0, 0, 0],
      [10, 0, 4],
      [20, 0, 8],
      [30, 1, 8],
      [45, 4, 8],
      [60, 8, 8],
    ]);
    expect(leads).toEqual([20, 35, 40]);
    expect(view).toMatchObject({
      kedaChanges: 3,
      soonerChanges: 3,
      lastLeadMs: 40,
      differedForMs: 50,
      differsSinceMs: undefined,
    });
  });

  it('claims no lead for a change that Tideline did not want, or wanted less of', () => {
    const { leads, view } = compare([
      [0, 5, 5],
      [10, 8, 8],
      [20, 8, 6],
      [30, 2, 6],
    ]);
    expect(leads).toEqual([undefined, undefined]);
    expect(view).toMatchObject({ soonerChanges: 0, meanLeadMs: undefined, differsSinceMs: 20, differedForMs: 80 });
  });

  it('does not take Jobs that end for changes', () => {
    expect(
      compare(
        [
          [0, 0, 3],
          [10, 3, 3],
          [20, 1, 1],
        ],
        true,
      ).leads,
    ).toEqual([10]);
  });
});

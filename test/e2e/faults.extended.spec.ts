import { expect, it } from 'vitest';
import { runFaults } from '../faults/run.ts';

it(
  'keeps its bounds, shrinks on no missing data, duplicates no Job or node, restarts no Worker and converges under faults',
  { timeout: 400_000 },
  async () => {
    const run = await runFaults({ seed: 1, faults: 10, policies: 40, say: () => undefined });
    expect(run).toMatchObject({ violations: [], unsettled: [] });
    expect(run.faults.size).toBe(9);
    expect([...run.checked].filter(([, count]) => count === 0)).toEqual([]);
  },
);

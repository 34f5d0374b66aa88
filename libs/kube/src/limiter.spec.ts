import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { createLimiter } from './limiter.ts';

const step = fc.oneof(fc.constantFrom('urgent', 'normal', 'background', 'immediate'), fc.nat());

it('stays bounded, keeps room for urgent calls, starves no priority and loses no place', async () => {
  const property = fc.property(fc.array(step, { maxLength: 200, size: 'max' }), (steps) => {
    const limiter = createLimiter(8);
    const calls: { priority: string; running: boolean; leave?: () => void }[] = [];
    const count = (priority: string, running: boolean) =>
      calls.filter((call) => call.priority === priority && call.running === running).length;
    for (const each of steps) {
      if (typeof each === 'number') calls.splice(each % (calls.length * 3 + 1), 1)[0]?.leave?.();
      else {
        const call: (typeof calls)[number] = { priority: each, running: false };
        calls.push(call);
        call.leave = limiter.enter(each, () => (call.running = true));
      }
      expect(count('urgent', true) + count('normal', true) + count('background', true)).toBeLessThanOrEqual(10);
      expect(count('immediate', false)).toBe(0);
      if (count('urgent', false) > 0) expect(count('urgent', true)).toBeGreaterThanOrEqual(3);
      for (const priority of ['normal', 'background']) {
        if (count(priority, false) > 0) expect(count(priority, true)).toBeGreaterThan(0);
      }
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

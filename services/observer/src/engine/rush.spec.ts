import { createManualClock } from '@tideline/timing';
import { expect, it } from 'vitest';
import { createRush } from './rush.ts';

function start(count: number) {
  const clock = createManualClock();
  const rush = createRush(clock);
  const growths = Array.from({ length: count }, () => Promise.withResolvers<undefined>());
  for (const { promise } of growths) rush.include(promise).catch(() => undefined);
  const seen = { over: false };
  void rush.end()?.then(() => (seen.over = true));
  return { clock, rush, growths, seen };
}

it('holds nothing back for a few scale-ups', () => {
  expect(start(31).rush.end()).toBeUndefined();
});

it('lasts until the last of many has succeeded or failed', async () => {
  const { clock, rush, growths, seen } = start(40);
  for (const { resolve } of growths.slice(1)) resolve(undefined);
  await clock.advance(100);
  expect(seen.over).toBe(false);
  growths[0]!.reject(new Error('refused'));
  await clock.advance(0);
  expect([seen.over, rush.end()]).toEqual([true, undefined]);
});

it('ends after three seconds, whatever is left', async () => {
  const { clock, seen } = start(40);
  await clock.advance(2999);
  expect(seen.over).toBe(false);
  await clock.advance(1);
  expect(seen.over).toBe(true);
});

import { createManualClock } from '@tideline/timing';
import { expect, test } from 'vitest';
import { createPacer } from './pacer.ts';

test('gives a burst at once, then a steady rate, and refuses those who would wait too long', async () => {
  const clock = createManualClock();
  const takeTurn = createPacer(clock, { perSecond: 10, burst: 5 });
  const tally = { given: 0, refused: 0 };
  for (let caller = 0; caller < 100; caller++)
    takeTurn(1000).then(
      () => tally.given++,
      () => tally.refused++,
    );
  await expect.poll(() => tally).toEqual({ given: 5, refused: 85 });
  await clock.advance(500);
  await expect.poll(() => tally.given).toBe(10);
  await clock.advance(60_000);
  await expect.poll(() => tally.given).toBe(15);

  const afterQuiet = await Promise.allSettled(Array.from({ length: 20 }, () => takeTurn(0)));
  expect(afterQuiet.filter(({ status }) => status === 'fulfilled')).toHaveLength(5);
});

import { createManualClock } from '@tideline/timing';
import { expect, it } from 'vitest';
import { CALLS_PER_TURN, createSharedTimers } from './shared-timers.ts';

it('makes calls that are overdue together in groups, in order, and leaves out one that is deleted meanwhile', async () => {
  const clock = createManualClock();
  const timers = createSharedTimers(clock);
  const called: number[] = [];
  const open = { now: 0, most: 0 };
  const callbacks = Array.from({ length: 1000 }, (_, index) => () => {
    called.push(index);
    open.most = Math.max(open.most, ++open.now);
    queueMicrotask(() => open.now--);
    if (index === 0) timers.delete(100, callbacks[500]!);
  });
  for (const [index, callback] of callbacks.entries()) timers.add(index < 900 ? 100 : 101, callback);

  await clock.advance(101);
  expect(called).toEqual([...callbacks.keys()].filter((index) => index !== 500));
  expect(open.most).toBe(CALLS_PER_TURN);
});

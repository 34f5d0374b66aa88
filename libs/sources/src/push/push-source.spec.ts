import { createManualClock } from '@tideline/timing';
import { expect, it } from 'vitest';
import { startTestHub } from '../testing/index.ts';

const spec = { push: { name: 'sessions' } };
const pushed = (value: number, expiresAtMs: number, namespace = 'default') => ({
  namespace,
  name: 'sessions',
  value,
  expiresAtMs,
});

it('follows the pushed value of its own namespace, and has no data from the moment that it expires', async () => {
  const clock = createManualClock();
  const sources = startTestHub({ clock });
  sources.hub.push(pushed(4, 1000));
  const signal = sources.follow(spec);
  await signal.reaches(4);
  sources.hub.push(pushed(9, 60_000, 'other'));
  sources.hub.push(pushed(0, 5000));
  await clock.advance(60_000);
  expect(signal.results.map(({ startedAtMs, measurement }) => [startedAtMs, measurement?.value])).toEqual([
    [0, 4],
    [0, 0],
    [5000, undefined],
  ]);
});

it('refuses a value that is not a number, and too many names', () => {
  const { hub } = startTestHub({ clock: createManualClock() });
  expect(() => hub.push(pushed(NaN, 1000))).toThrow('finite');
  for (let at = 0; at < 10_000; at++) hub.push({ ...pushed(1, 1000), name: String(at) });
  expect(() => hub.push(pushed(1, 1000))).toThrow('at most 10000');
  expect(() => hub.push(pushed(1, 1000, 'other'))).not.toThrow();
});

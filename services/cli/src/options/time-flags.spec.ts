import { expect, it } from 'vitest';
import { instantOf, periodOf } from './time-flags.ts';

const local = (day: number, hours: number, minutes = 0) => new Date(2027, 0, day, hours, minutes).getTime();
const NOW = local(14, 9, 30);

it.each([
  ['90m', local(14, 8)],
  ['1h30m ago', local(14, 8)],
  ['7D', local(7, 9, 30)],
  ['03:00', local(14, 3)],
  ['23:15', local(13, 23, 15)],
  ['2027-01-04', local(4, 0)],
  [' 2027-01-04 03:00 ', local(4, 3)],
  ['2027-01-04T03:00:00.5+01:00', Date.UTC(2027, 0, 4, 2, 0, 0, 500)],
])('reads %s', (text, atMs) => expect(instantOf('--at', text, NOW)).toBe(atMs));

it.each(['', '90', 'yesterday', '25:00', '2027-02-30', '2027-01-04T25:00', '1/2/2027'])('refuses "%s"', (text) =>
  expect(() => instantOf('--at', text, NOW)).toThrow('--at: write'),
);

it('ends a period now at the latest, and refuses an empty one', () => {
  expect(periodOf({ since: '1h', until: '2030-01-01' }, NOW).endAtMs).toBe(NOW);
  expect(() => periodOf({ since: '1h', until: '2h' }, NOW)).toThrow('before --until');
});

it('takes two times of day as one period, also while it lasts or across midnight', () => {
  expect(periodOf({ since: '09:00', until: '10:00' }, NOW)).toEqual({ startAtMs: local(14, 9), endAtMs: NOW });
  expect(periodOf({ since: '23:00', until: '01:00' }, NOW)).toEqual({
    startAtMs: local(13, 23),
    endAtMs: local(14, 1),
  });
  expect(() => periodOf({ since: '09:00', until: '08:00' }, NOW)).toThrow('before --until');
});

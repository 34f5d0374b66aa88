import { expect, it } from 'vitest';
import { jsonText, plainText } from './plain-text.ts';
import { tableLines } from './table.ts';
import { roughDuration } from './times.ts';

const ODD = 'é\x1b[2J\x9b1m\u202e\r\x07\nend';

it('shows control characters instead of sending them', () => {
  expect(plainText(ODD)).toBe('é\\u001b[2J\\u009b1m\\u202e\\u000d\\u0007 end');
  expect(jsonText({ ODD }, 0)).toMatch(/^[ -~é]+\n$/);
  expect(JSON.parse(jsonText({ ODD, $typeName: 'a' }))).toEqual({ ODD });
});

it('aligns columns by what is shown', () => {
  expect(
    tableLines([
      ['\x07', 'a'],
      ['b', ''],
    ]),
  ).toEqual(['\\u0007   a', 'b']);
});

it('gives a duration in its two largest units', () => {
  const seconds = [-5, 0.4, 59.6, 252, 3601, 90_000];
  expect(seconds.map((one) => roughDuration(one * 1000))).toEqual(['0s', '0s', '1m', '4m12s', '1h', '1d1h']);
});

import { expect, it } from 'vitest';
import { parseSelector, selects } from './index.ts';

it.each([
  ['app=web,app.kubernetes.io/part-of==shop', true],
  ['app=web,tier=db', false],
  ['app in (api, web),tier notin (db),!canary,app', true],
  ['app notin (web)', false],
  ['app!=api,!tier', true],
  ['!app', false],
  ['empty=', true],
  ['app=we', false],
  ['constructor', false],
])('reads the selector %s', (text, matches) => {
  expect(selects(parseSelector(text)!, { app: 'web', 'app.kubernetes.io/part-of': 'shop', empty: '' })).toBe(matches);
});

it.each(['', 'app in (web', 'app=web,a b'])('refuses the selector %j', (text) => {
  expect(parseSelector(text)).toBeUndefined();
});

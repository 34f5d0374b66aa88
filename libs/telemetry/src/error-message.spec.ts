import { expect, it } from 'vitest';
import { errorMessage } from './error-message.ts';

const circular = new Error('loop');
circular.cause = circular;

it.each([
  [new Error('fetch failed', { cause: new Error('refused') }), 'fetch failed: refused'],
  [new AggregateError([new Error('v6 refused'), new Error('v4 refused')]), 'v6 refused; v4 refused'],
  [new Error('cannot read: denied', { cause: new Error('denied') }), 'cannot read: denied'],
  [Object.assign(new Error(''), { code: 'ECONNRESET' }), 'ECONNRESET'],
  [circular, 'loop'],
  ['text', 'text'],
  [undefined, 'unknown error'],
  [Object.create(null), 'unknown error'],
])('describes error %#', (error, expected) => {
  expect(errorMessage(error)).toBe(expected);
});

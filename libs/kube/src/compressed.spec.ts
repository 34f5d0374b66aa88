import { isDeepStrictEqual } from 'node:util';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { createCompressor } from './compressed.ts';

const anyObject = fc.record({
  value: fc.json({ stringUnit: 'binary' }),
  note: fc.constantFrom('', '', '', 'größer '.repeat(2000)),
});

it('gives back any JSON, whatever was compressed before or after it', async () => {
  await fc.assert(
    fc.property(fc.array(anyObject, { minLength: 300, maxLength: 300 }), (values) => {
      expect(values.map(createCompressor()).map((one) => one.expand())).toEqual(values);
    }),
    { seed: 1, numRuns: 3 },
  );
});

it('compares as its content does, which is how a store notices a change', () => {
  const [first, same, other] = [1, 1, 2].map((replicas) => ({ replicas })).map(createCompressor());
  expect([isDeepStrictEqual(first, same), isDeepStrictEqual(first, other)]).toEqual([true, false]);
});

import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { scrub } from './scrub.ts';

it.for([
  ['amqp://app:p%40ss%2Fword@rabbit/jobs', 'p@ss/word'],
  ['nats://t0ken-value@nats', 't0ken-value'],
  ['app:p@ss/word@tcp(db:3306)/jobs', 'p@ss/word'],
  ["host=db password='pass word' user=app", 'pass word'],
  ['https://api/depth?api_key=k3y-value&queue=mail', 'k3y-value'],
] as const)('masks the password inside %s, from a Secret or not', ([url, password]) => {
  expect(scrub(`refused ${password}.`, [url])).toBe('refused [redacted].');
  expect(scrub(`refused ${password}.`, [], { nested: [{ url }] })).toBe('refused [redacted].');
});

it('masks a short secret only as a whole word', () => {
  expect(scrub('user "a" was refused a.b', ['a'])).toBe('user "[redacted]" was refused [redacted].b');
});

it('leaves no spelling of any secret', async () => {
  const secrets = fc.string({ minLength: 12, unit: 'grapheme' });
  await fc.assert(
    fc.property(secrets, (secret) => {
      const spellings = [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)];
      for (const spelling of spellings) expect(scrub(`<${spelling}>`, [secret])).not.toContain(spelling);
    }),
    { seed: 1 },
  );
});

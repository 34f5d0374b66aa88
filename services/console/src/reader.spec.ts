import { gunzipSync } from 'node:zlib';
import { createManualClock } from '@tideline/timing';
import { expect, test } from 'vitest';
import { createReader } from './reader.ts';

function setUp(nextPageToken) {
  const clock = createManualClock();
  const calls = [];
  const listPolicies = async (_request, { metadata }) => {
    calls.push(metadata.authorization);
    return { policies: [], nextPageToken, unreachableObservers: [] };
  };
  return { clock, calls, reader: createReader({ listPolicies }, { clock }) };
}

test('shares a listing only between equal tokens and namespaces, and only briefly', async () => {
  const { clock, calls, reader } = setUp('');
  await Promise.all([reader.list('a', ''), reader.list('a', ''), reader.list('b', ''), reader.list('a', 'shop')]);
  expect(calls).toEqual(['Bearer a', 'Bearer b', 'Bearer a']);
  await clock.advance(2001);
  await reader.list('a', '');
  expect(calls).toHaveLength(4);
});

test('a thousand different viewers cause a bounded number of calls', async () => {
  const { clock, calls, reader } = setUp('');
  const replies = Promise.allSettled(Array.from({ length: 1000 }, (_, viewer) => reader.list(`${viewer}`, '')));
  await clock.advance(3000);
  expect((await replies).at(-1)).toMatchObject({ reason: { code: 'ResourceExhausted' } });
  expect(calls).toHaveLength(24 + 3 * 8);
});

test('stops a listing that has no end, and says so', async () => {
  const { clock, calls, reader } = setUp('more');
  const listing = reader.list('a', '');
  await expect.poll(async () => (await clock.advance(1000), calls.length), { interval: 1 }).toBe(40);
  expect(JSON.parse(gunzipSync((await listing).gzipped).toString())).toMatchObject({ truncated: true });
});

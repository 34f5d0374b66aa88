import { expect, it } from 'vitest';
import { isOnThisMachine } from './find-observer.ts';

it('follows a Lease only to loopback', () => {
  expect(['127.0.0.1:7401', '[::1]:7401', 'localhost:7401'].filter((one) => !isOnThisMachine(one))).toEqual([]);
  const others = ['10.0.0.8:7401', 'localhost.example:7401', '127.0.0.1:1,10.0.0.8:1', 'unix:/run/a', '127.0.0.1', ''];
  expect(others.filter(isOnThisMachine)).toEqual([]);
});

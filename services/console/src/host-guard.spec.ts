import { expect, test } from 'vitest';
import { isExpectedHost } from './host-guard.ts';

const allowed = ['Tideline.example.com'];

test.each(['localhost', 'LOCALHOST:7400', '127.0.0.1:7400', '[::1]:7400', '10.0.0.7', 'tideline.example.com:443'])(
  'serves %s',
  (host) => expect(isExpectedHost(host, allowed)).toBe(true),
);

test.each([undefined, '', 'example.com', 'localhost.example.com', '127.0.0.1.example.com', 'localhost:1@example.com'])(
  'refuses %s',
  (host) => expect(isExpectedHost(host, allowed)).toBe(false),
);

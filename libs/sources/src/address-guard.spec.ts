import type { LookupFunction } from 'node:net';
import { expect, it } from 'vitest';
import { createAddressGuard } from './address-guard.ts';

// Nothing here opens a socket or asks a real resolver.
const resolvingTo =
  (...addresses: string[]): LookupFunction =>
  (_host, _options, callback) =>
    callback(
      null,
      addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 })),
    );

it.for([
  '169.254.169.254',
  '169.254.170.2',
  '2852039166',
  '0xa9.0xfe.1.1',
  '100.100.100.200',
  '168.63.129.16',
  'fe80::1%eth0',
  '[fd00:ec2::254]',
  'FD20:CE::254',
  '::ffff:169.254.169.254',
  '::ffff:a9fe:a9fe',
  '::a9fe:a9fe',
  '64:ff9b::a9fe:a9fe',
  '2002:a9fe:a9fe::',
])('refuses %s', (address) => {
  expect(() => createAddressGuard().checkHost(address)).toThrow('only the operator can allow it');
});

it.for(['10.0.0.1', '127.0.0.1', '::1', 'fd00:10::1', '::ffff:10.0.0.1', '169.255.0.1', 'redis.default.svc'])(
  'passes %s',
  (address) => {
    expect(createAddressGuard().refuses(address)).toBe(false);
  },
);

it('passes what the operator allows, and no more', () => {
  const guard = createAddressGuard(['169.254.20.0/24', 'fe80::5']);
  const addresses = ['169.254.20.10', '::ffff:169.254.20.10', 'fe80::5', '169.254.21.10', 'fe80::6'];
  expect(addresses.map((address) => guard.refuses(address))).toEqual([false, false, false, true, true]);
});

it.for(['redis', '10.0.0.0/33', '10.0.0.0/', ''])('rejects the allowed range "%s"', (range) => {
  expect(() => createAddressGuard([range])).toThrow('is not an address or range');
});

it('refuses a name when any of its addresses is refused', async () => {
  await expect(createAddressGuard([], resolvingTo('10.0.0.1', '::1')).resolve('redis')).resolves.toEqual([
    '10.0.0.1',
    '::1',
  ]);
  await expect(createAddressGuard([], resolvingTo('10.0.0.1', '169.254.1.1')).resolve('redis')).rejects.toMatchObject({
    reason: 'AddressRefused',
    message: expect.stringContaining('redis resolves to 169.254.1.1'),
  });
});

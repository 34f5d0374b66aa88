import { expect, it } from 'vitest';
import { mysqlTarget } from './mysql-url.ts';
import { postgresqlTarget } from './postgresql-url.ts';

it.for([
  ['postgres://app:p%40ss@db:6432/jobs', { host: 'db', port: 6432, user: 'app', password: 'p@ss', database: 'jobs' }],
  ['postgresql://app@[::1]', { host: '::1', port: 5432, database: 'app', tlsOptional: true }],
  ["host=db user = app password='it\\'s x=1' sslmode=disable", { host: 'db', password: "it's x=1", tls: undefined }],
  ['postgresql://app@db?sslmode=require', { tls: { insecureSkipVerify: true }, tlsOptional: false }],
] as const)('reads the PostgreSQL form %s', ([url, expected]) => {
  expect(postgresqlTarget({ url })).toMatchObject(expected);
});

it('verifies the certificate when sslmode says so', () => {
  expect(postgresqlTarget({ url: 'postgresql://app@db?sslmode=verify-full' }).tls).toEqual({});
});

it.for([
  ['postgresql://app@db?sslrootcert=ca.pem', 'cannot name a file'],
  ['host=/sockets user=app', 'one host'],
  ['postgresql://db', 'set username'],
  ['postgresql://app@db?sslmode=yes', 'sslmode must be'],
] as const)('refuses %s', ([url, message]) => {
  expect(() => postgresqlTarget({ url })).toThrow(message);
});

it.for([
  [
    'mysql://app:p%40ss@db/jobs',
    { host: 'db', port: 3306, user: 'app', password: 'p@ss', database: 'jobs', tlsOptional: true },
  ],
  [
    'app:p@ss/w:%rd@tcp(db:3307)/jobs?tls=skip-verify',
    { port: 3307, password: 'p@ss/w:%rd', tls: { insecureSkipVerify: true } },
  ],
  ['mysql://app@db/jobs?ssl-mode=VERIFY_IDENTITY', { tls: {} }],
] as const)('reads the MySQL form %s', ([url, expected]) => {
  expect(mysqlTarget({ url })).toMatchObject(expected);
});

import { once } from 'node:events';
import { copyFileSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { startServer } from '@tideline/rpc';
import { createAuthority } from '@tideline/rpc/testing';
import { silentTelemetry } from '@tideline/telemetry';
import { systemClock } from '@tideline/timing';
import { expect, onTestFinished, test } from 'vitest';
import { startConsole } from './start-console.ts';

async function start(tls?) {
  const [host, telemetry] = ['127.0.0.1', silentTelemetry()];
  const observer = await startServer({ host, port: 0, telemetry, services: [] });
  const web = await startConsole({
    listen: { host, port: 0, tls },
    observer: { address: observer.address },
    allowedHosts: ['tideline.test'],
    jaegerUrl: undefined,
    clock: systemClock,
    telemetry,
  });
  onTestFinished(async () => void (await Promise.all([web.stop(), observer.shutdown()])));
  async function ask(path, options = {}) {
    const request = (tls ? https : http).request(web.address, { path, agent: false, ...options });
    const [response] = await once(request.end(), 'response');
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  return { ask, observer };
}

test('serves the page from its source, under a strict policy', async () => {
  const { ask } = await start();
  const { headers, body } = await ask('/?search=mail');
  expect(body).toContain('<title>Tideline</title>');
  expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect((await ask('/main.ts')).body).not.toContain('import type');
  expect((await ask('/tsconfig.json')).status).toBe(404);
});

test('only reads, and only under a name that it knows', async () => {
  const { ask } = await start();
  expect((await ask('/api/policies', { method: 'POST' })).status).toBe(405);
  expect((await ask('/', { headers: { host: 'tideline.test' } })).status).toBe(200);
  const refused = await ask('/api/policies', { headers: { host: 'other.test' } });
  expect(refused).toMatchObject({ status: 421, body: expect.stringContaining('--allow-host') });
});

test('tells the page when the observer is away', async () => {
  const { ask, observer } = await start();
  await observer.shutdown();
  const { status, body } = await ask('/api/policies');
  expect([status, JSON.parse(body).code]).toEqual([502, 'Unavailable']);
});

test('serves HTTPS, with a renewed certificate as soon as it is there', async () => {
  const [first, second] = [await createAuthority('first'), await createAuthority('second')];
  const [files, renewed] = [first.issue('tideline.test'), second.issue('tideline.test')];
  const { ask } = await start(files);
  const trusting = ({ caFile }) => ask('/', { ca: readFileSync(caFile), servername: 'tideline.test' });
  expect((await trusting(first)).status).toBe(200);
  for (const file of ['certFile', 'keyFile']) copyFileSync(renewed[file], files[file]);
  expect((await trusting(second)).status).toBe(200);
});

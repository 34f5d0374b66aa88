// What a real API server cannot be made to do on demand, from a local server that speaks its protocol.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ROOT_CONTEXT } from '@opentelemetry/api';
import { silentTelemetry } from '@tideline/telemetry';
import { createManualClock, systemClock } from '@tideline/timing';
import { expect, it, onTestFinished } from 'vitest';
import { PODS } from './index.ts';
import { connectForTest, kubeconfigFor } from './testing/index.ts';

const name = { namespace: 'a', name: 'b' };

/** Each request waits until the test takes it with `next` and answers it. */
async function script(options = {}) {
  const waiting: { url: URL; response: ServerResponse }[] = [];
  const server = createServer((request, response) => waiting.push({ url: new URL(request.url!, url), response }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  onTestFinished(() => void server.close());
  async function next() {
    await expect.poll(() => waiting.length, { interval: 5 }).toBeGreaterThan(0);
    const { url, response } = waiting.shift()!;
    const answer = (status: number, body = {}, headers = {}) =>
      response.writeHead(status, headers).end(JSON.stringify(body));
    return { path: url.pathname, query: Object.fromEntries(url.searchParams), response, answer };
  }
  const clock = createManualClock();
  return { kube: await connectForTest(kubeconfigFor({ url }), { clock, ...options }), next, waiting, clock };
}

const pod = (resourceVersion: string) => ({ metadata: { ...name, resourceVersion } });
const list = (resourceVersion: string) => ({ metadata: { resourceVersion }, items: [pod(resourceVersion)] });
const line = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;

it('waits as a 429 asks, and checks the fence before each attempt', async () => {
  const { kube, next } = await script({ clock: systemClock });
  const sentAtMs: number[] = [];
  const beforeSend = () => {
    if (sentAtMs.push(performance.now()) === 3) throw new Error('expired');
  };
  const refused = expect(kube.patch(PODS, name, {}, { beforeSend, timeoutMs: 100_000 })).rejects.toThrow('expired');
  (await next()).answer(429, {}, { 'retry-after': '1' });
  (await next()).answer(429, {}, { 'retry-after': '0' });
  await refused;
  expect(sentAtMs[1]! - sentAtMs[0]!).toBeGreaterThanOrEqual(990);
});

it.each([
  ['beyond the deadline', {}, '60'],
  ['from a disruption budget', { subresource: 'eviction' }, '1'],
])('reports at once a 429 %s', async (_, options, seconds) => {
  const { kube, next } = await script();
  const refused = expect(kube.create(PODS, 'a', pod(''), options)).rejects.toMatchObject({
    status: 429,
    message: 'later',
  });
  (await next()).answer(429, { message: 'later' }, { 'retry-after': seconds });
  await refused;
});

it('sends an urgent call past background ones, whose deadline includes the queue', async () => {
  const { kube, next, waiting, clock } = await script({ maxInFlight: 8 });
  const background = Array.from({ length: 20 }, () =>
    kube.get(PODS, name, { priority: 'background' }).catch((error) => error.reason),
  );
  // They may fill half of the places.
  for (let sent = 0; sent < 4; sent++) await next();
  const urgent = kube.get(PODS, { ...name, name: 'urgent' }, { priority: 'urgent' });
  const second = await next();
  expect(second.path).toMatch(/urgent$/);
  second.answer(200, { ok: true });
  expect([await urgent, waiting]).toEqual([{ ok: true }, []]);
  await clock.advance(10_000);
  expect(new Set(await Promise.all(background))).toEqual(new Set(['Timeout']));
});

it('repeats a call that met a closed idle connection, but never a creation', async () => {
  const { kube, next } = await script();
  const warm = kube.get(PODS, name);
  (await next()).answer(200);
  await warm;
  const patched = kube.patch(PODS, name, {});
  (await next()).response.destroy();
  (await next()).answer(200, { ok: true });
  expect(await patched).toEqual({ ok: true });
  const refused = expect(kube.create(PODS, 'a', {})).rejects.toMatchObject({ status: 0 });
  (await next()).response.destroy();
  await refused;
});

it('makes a span for a traced call only, and does not quote an answer that is not JSON', async () => {
  const [telemetry, spans] = [silentTelemetry(), [] as string[]];
  const tracer = { startSpan: (spanName: string) => (spans.push(spanName), telemetry.tracer.startSpan(spanName)) };
  const { kube, next } = await script({ telemetry: { ...telemetry, tracer } });
  for (const trace of [undefined, ROOT_CONTEXT]) {
    const refused = expect(kube.get(PODS, name, { trace, subresource: 'status' })).rejects.toThrow(
      /^the answer is not JSON/,
    );
    (await next()).response.end('<html>');
    await refused;
  }
  expect(spans).toEqual(['GET pods/status']);
});

it.each(['a status', 'an event'])(
  'resumes from a bookmark, and lists again after a 410 that comes as %s',
  async (form) => {
    const { kube, next, clock } = await script();
    const store = kube.openStore({ resource: PODS });
    (await next()).answer(200, list('1'));
    const first = await next();
    expect(first.query).toMatchObject({ watch: 'true', resourceVersion: '1', allowWatchBookmarks: 'true' });
    const events = line('MODIFIED', pod('2')) + line('BOOKMARK', { metadata: { resourceVersion: '7' } });
    first.response.write(events.slice(0, -9));
    await expect.poll(() => store.get(name)).toMatchObject(pod('2'));
    await clock.advance(1000);
    first.response.end(events.slice(-9));

    const second = await next();
    expect([second.query.resourceVersion, store.fresh]).toEqual(['7', true]);
    if (form === 'a status') second.answer(410);
    else second.response.end(line('ERROR', { code: 410, reason: 'Expired' }));
    await expect.poll(() => store.error).toMatchObject({ status: 410 });
    await clock.advance(0);
    (await next()).answer(200, list('9'));
    const third = await next();
    expect([third.query.resourceVersion, store.fresh]).toEqual(['9', false]);
    third.response.flushHeaders();
    await expect.poll(() => store.fresh).toBe(true);
    expect(store.get(name)).toMatchObject(pod('9'));
  },
);

it('keeps its copy when a list fails half-way, and backs off from watches that end at once', async () => {
  const { kube, next, clock, waiting } = await script();
  const store = kube.openStore({ resource: PODS });
  (await next()).answer(200, list('1'));
  (await next()).response.end();
  await expect.poll(() => store.error?.message).toMatch('at once');
  expect(waiting).toEqual([]);
  await clock.advance(100);
  // The probe before a resumption.
  (await next()).answer(503);
  (await next()).answer(200, { metadata: { continue: 'more' }, items: [] });
  (await next()).answer(500);
  await expect.poll(() => store.error).toMatchObject({ status: 500 });
  expect([store.fresh, store.get(name)]).toMatchObject([false, pod('1')]);
});

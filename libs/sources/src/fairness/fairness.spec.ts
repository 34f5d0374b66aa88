import { gzipSync } from 'node:zlib';
import { createManualClock, sleep } from '@tideline/timing';
import { expect, it } from 'vitest';
import type { SourceFactory } from '../factory.ts';
import { openHttpClient } from '../http-client/index.ts';
import { startTestHub } from '../testing/index.ts';
import { serve } from '../testing/serve.ts';
import { LIMITS } from './namespace-share.ts';
import { currentMeter, threadTimeMs } from './read-meter.ts';

const MIB = 2 ** 20;
const inNamespace = (namespace: string) => ({ requester: { namespace, policy: 'mailer', signal: 'queue' } });

/** A hub on a manual clock, whose `redis` runs the script for each key. */
function timeline(script: (key: string, signal: AbortSignal) => Promise<void> | void, lateMs = 0) {
  const clock = createManualClock();
  const after = (delayMs: number, callback: () => void) => clock.after(delayMs + lateMs, callback);
  const scripted: SourceFactory<'redis'> = ({ key }) => ({
    read: async (signal) => (await script(key, signal), { value: 1 }),
    close() {},
  });
  const sources = startTestHub({ clock: { ...clock, after }, loaders: { redis: () => Promise.resolve(scripted) } });
  const follow = (namespace: string, key: string, intervalMs = 1000) =>
    sources.follow({ redis: { address: 'redis', key } }, { ...inNamespace(namespace), intervalMs, timeoutMs: 3000 });
  const many = (count: number, namespace: string, key: string, intervalMs?: number) =>
    Array.from({ length: count }, (_, index) => follow(namespace, `${key}-${String(index)}`, intervalMs));
  return { clock, follow, many };
}

it('slows a namespace that spends too much processor time, says so, and leaves others alone', async () => {
  // 4 MiB from a broker is charged as 128 ms.
  const { clock, follow, many } = timeline((key) => {
    if (key.startsWith('large')) currentMeter()?.chargeReceived(4 * MIB);
  });
  const [hostile, own, other] = [many(32, 'hostile', 'large'), follow('hostile', 'small'), follow('shop', 'small')];
  await clock.advance(60_000);

  const results = hostile.flatMap((signal) => signal.results);
  expect((results.length * 128) / 60).toBeGreaterThan(0.9 * LIMITS.processorMs.perSecond);
  expect((results.length * 128) / 60).toBeLessThan(1.1 * LIMITS.processorMs.perSecond);
  for (const signal of hostile)
    expect(signal.results.at(-1)).toMatchObject({ throttled: true, measurement: { value: 1 } });
  expect(own.results.length).toBeGreaterThan(20);
  expect(other.results.length).toBeGreaterThanOrEqual(60);
  expect(other.results.filter(({ throttled }) => throttled)).toEqual([]);

  for (const signal of hostile.slice(1)) signal.close();
  await clock.advance(10_000);
  expect(hostile[0]!.results.at(-1)).not.toHaveProperty('throttled');
});

it("limits reads under way, and keeps places for the namespace's healthy signals", async () => {
  const hanging = { now: 0, most: 0 };
  const { clock, follow, many } = timeline(async (key, signal) => {
    if (!key.startsWith('hung')) return;
    hanging.most = Math.max(hanging.most, ++hanging.now);
    await sleep(clock, 60_000, signal);
    hanging.now--;
  });
  many(1100, 'hostile', 'hung');
  const [own, other] = [follow('hostile', 'healthy'), follow('shop', 'healthy')];
  await clock.advance(100);
  expect([hanging.most, own.results.length, other.results.length]).toEqual([LIMITS.readsInFlight, 0, 1]);
  await clock.advance(9000);
  expect(hanging.now).toBe(LIMITS.readsInFlight / 2);
  expect(own.results.length).toBeGreaterThan(4);
});

it('keeps up with a large namespace in a busy process, and does not call that throttling', async () => {
  const { clock, many } = timeline(() => sleep(clock, 10), 100);
  const signals = many(5000, 'shop', 'queue', 5000);
  await clock.advance(2500);
  expect(signals.filter(({ results }) => results.length === 0)).toHaveLength(0);
  expect(signals.filter(({ results }) => results.some(({ throttled }) => throttled))).toHaveLength(0);
});

it('limits the rate of requests', async () => {
  const { clock, many } = timeline(() => {
    for (let pod = 0; pod < 333; pod++) currentMeter()?.chargeHttpRequest();
  });
  const signals = many(10, 'hostile', 'pods', 100);
  await clock.advance(20_000);
  const calls = 1000 * signals.flatMap(({ results }) => results).length;
  expect(calls / (LIMITS.calls.burst + 20 * LIMITS.calls.perSecond)).toBeCloseTo(1, 1);
});

it('limits the bytes in flight, and does not count the wait toward the timeout', async () => {
  const holding = { now: 0, most: 0 };
  const { clock, many } = timeline(async (_key, signal) => {
    const release = await currentMeter()!.reserve(4 * MIB, signal);
    holding.most = Math.max(holding.most, ++holding.now);
    await sleep(clock, 2000);
    holding.now--;
    release();
  });
  const signals = many(16, 'hostile', 'large', 60_000);
  await clock.advance(9000);
  expect(holding.most).toBe(4);
  expect(signals.map(({ results }) => results[0]?.measurement?.value)).toEqual(Array(16).fill(1));
  expect(signals.filter(({ results }) => results[0]?.throttled)).toHaveLength(12);
});

it('paces the hints of each namespace apart', async () => {
  const { clock, follow, many } = timeline(() => undefined);
  const [hostile, other] = [many(300, 'hostile', 'busy', 60_000), follow('shop', 'busy', 60_000)];
  for (let step = 0; step < 30; step++) {
    for (const signal of [...hostile, other]) signal.refresh();
    await clock.advance(50);
  }
  expect(other.results.length).toBeGreaterThanOrEqual(17);
  expect(hostile.at(-1)!.results.length).toBeLessThan(14);
});

it('charges whatever any source does with an HTTP reply, also a compressed one', async () => {
  const body = gzipSync(Buffer.alloc(MIB));
  const { url } = await serve(() => ({ body, headers: { 'content-encoding': 'gzip' } }));
  const costly: SourceFactory<'redis'> = (_settings, context) => {
    const client = openHttpClient({}, context);
    return {
      async read(signal) {
        const { text } = await client.request({ url, signal });
        for (const untilMs = threadTimeMs() + 150; threadTimeMs() < untilMs;);
        return { value: text.length };
      },
      close: client.close,
    };
  };
  const clock = createManualClock();
  const sources = startTestHub({ clock, loaders: { redis: () => Promise.resolve(costly) } });
  const read = (namespace: string) => sources.read({ redis: { address: 'redis', key: 'a' } }, inNamespace(namespace));

  expect(await read('hostile')).toMatchObject({ measurement: { value: MIB } });
  await clock.advance(0);
  const second = read('hostile');
  expect(await read('shop')).not.toHaveProperty('throttled');
  await clock.advance(20_000);
  expect(await second).toMatchObject({ throttled: true, measurement: { value: MIB } });
});

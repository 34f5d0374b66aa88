import type { Kube } from '@tideline/kube';
import { KubeError } from '@tideline/kube';
import { createManualClock, sleep } from '@tideline/timing';
import { describe, expect, it } from 'vitest';
import type { SourceFactory } from './factory.ts';
import type { SourceRequest } from './hub.ts';
import { SourceError } from './source-error.ts';
import { startTestHub } from './testing/index.ts';

/** A hub on a manual clock, whose `redis` is a scripted source and whose cluster holds one Secret. */
function timeline(stalledUntilMs = 0) {
  const clock = createManualClock();
  const world = {
    value: 1,
    readMs: 0,
    failure: undefined as Error | undefined,
    secret: { password: 'first-password' } as Record<string, string> | Error | undefined,
    gets: 0,
    reads: [] as { atMs: number; key: string; password: string | undefined }[],
    hints: new Set<() => void>(),
    open: 0,
  };
  const scripted: SourceFactory<'redis'> = ({ key, password }, context) => {
    world.open++;
    return {
      async read() {
        const { value, failure, readMs } = world;
        world.reads.push({ atMs: clock.now(), key, password });
        if (readMs > 0) await sleep(clock, key === 'healthy' ? 1 : readMs);
        if (!failure) return { value };
        context.logger().debug({ error: failure, nested: { password } }, `failed with ${password}`);
        throw failure;
      },
      watch(hint) {
        world.hints.add(hint);
        return () => void world.hints.delete(hint);
      },
      close: () => void world.open--,
    };
  };
  const get = () => {
    world.gets++;
    if (world.secret instanceof Error) return Promise.reject(world.secret);
    const encoded = Object.entries(world.secret ?? {}).map(([key, value]) => [key, btoa(value)]);
    return Promise.resolve(world.secret && { data: Object.fromEntries(encoded) as object });
  };
  const load = () => Promise.resolve(scripted);
  const after: typeof clock.after = (delayMs, callback) =>
    clock.after(Math.max(delayMs, stalledUntilMs - clock.now()), callback);
  const sources = startTestHub({
    clock: { ...clock, after },
    kube: { get } as unknown as Kube,
    loaders: { redis: load },
  });
  const follow = (request: Partial<SourceRequest> = {}, settings = {}) =>
    sources.follow({ redis: { address: 'redis', key: 'mail', ...settings } }, { timeoutMs: 3000, ...request });
  const hint = () => world.hints.forEach((notify) => notify());
  const gaps = () => world.reads.slice(1).map(({ atMs }, at) => atMs - world.reads[at]!.atMs);
  return { clock, world, sources, follow, hint, gaps };
}

const inNamespace = (namespace: string) => ({ requester: { namespace, policy: 'mailer', signal: 'queue' } });

describe('polling', () => {
  it('fails for a source of pods when the target selects none, rather than read them all', async () => {
    const { clock, sources } = timeline();
    const requester = { ...inNamespace('shop').requester, podSelector: '' };
    const signal = sources.follow({ cpu: {} }, { requester });
    await clock.advance(0);
    expect(signal.results[0]?.error).toMatchObject({
      reason: 'InvalidSettings',
      message: expect.stringContaining('pod selector'),
    });
  });

  it('reads at once, but never synchronously, and then at least every interval', async () => {
    const { clock, follow, gaps } = timeline();
    const { results } = follow({ intervalMs: 5000 });
    expect(results).toEqual([]);
    await clock.advance(60_000);
    expect(results[0]).toMatchObject({ trigger: 'start', startedAtMs: 0, measurement: { value: 1 } });
    expect(Math.max(...gaps())).toBe(5000);
    expect(new Set(gaps().slice(2))).toEqual(new Set([5000]));
  });

  it('spreads signals that started together, in batches', async () => {
    const { clock, world, follow } = timeline();
    for (let at = 0; at < 1000; at++) follow({ intervalMs: 5000 }, { key: `mail-${at}` });
    await clock.advance(20_000);
    world.reads.length = 0;
    await clock.advance(5000);
    const batches = [...Map.groupBy(world.reads, ({ atMs }) => atMs).values()];
    expect(world.reads).toHaveLength(1000);
    expect(batches.length).toBeLessThanOrEqual(50);
    expect(Math.max(...batches.map(({ length }) => length))).toBeLessThan(100);
  });

  it('makes equal reads once, at the shortest interval, within a namespace only', async () => {
    const { clock, world, follow } = timeline();
    const [slow, fast] = [follow({ intervalMs: 60_000 }), follow({ intervalMs: 1000 })];
    await clock.advance(10_000);
    expect(slow.results).toEqual(fast.results);
    expect(world.reads.length).toBe(fast.results.length);
    expect(world.reads.length).toBeGreaterThan(10);
    const other = follow(inNamespace('other'));
    expect(await clock.advance(0).then(() => world.open)).toBe(2);

    for (const signal of [fast, other]) signal.close();
    world.reads.length = 0;
    await clock.advance(30_000);
    expect(world.reads).toHaveLength(1);
    slow.close();
    expect([world.open, world.hints.size]).toEqual([0, 0]);
  });

  it('retries a failure soon, backing off', async () => {
    const { clock, world, follow, gaps } = timeline();
    world.failure = new Error('refused');
    const { results } = follow({ intervalMs: 60_000 });
    await clock.advance(60_000);
    expect(results[0]?.error).toEqual({ reason: 'SourceUnreachable', message: 'refused' });
    expect(gaps()[0]).toBeLessThanOrEqual(350);
    expect(gaps().at(-1)).toBeGreaterThanOrEqual(5000);
    expect(gaps().at(-1)).toBeLessThanOrEqual(10_100);
  });

  it('never reads a cached signal early: not at the start, on a hint, on a failure or for a newcomer', async () => {
    const { clock, world, follow, hint, gaps } = timeline();
    world.failure = new Error('refused');
    const signal = follow({ intervalMs: 60_000, hints: false, startAfterMs: 20_000 });
    await clock.advance(30_000);
    hint();
    signal.refresh();
    const newcomer = follow({ intervalMs: 60_000, hints: false });
    await clock.advance(0);
    expect(newcomer.results).toEqual(signal.results);
    await clock.advance(300_000);
    expect(world.reads[0]?.atMs).toBe(20_000);
    expect(Math.min(...gaps())).toBeGreaterThanOrEqual(60_000);
  });

  it('times out on a source that ignores its signal, replaces it, and delays no other', async () => {
    const { clock, world, follow } = timeline();
    world.readMs = 1e9;
    const [hanging, healthy] = [follow(), follow({}, { key: 'healthy' })];
    await clock.advance(1);
    expect([hanging.results.length, healthy.results.length]).toEqual([0, 1]);
    world.readMs = 0;
    await clock.advance(4000);
    expect(hanging.results).toMatchObject([
      { error: { reason: 'SourceTimeout' }, finishedAtMs: 3000 },
      { measurement: { value: 1 } },
    ]);
    expect(world.open).toBe(2);
  });

  it("does not blame a first read for the process's own stall", async () => {
    const { clock, world, follow } = timeline(5000);
    world.readMs = 5500;
    const { results } = follow({ intervalMs: 60_000 });
    await clock.advance(6000);
    expect(results).toMatchObject([{ measurement: { value: 1 } }]);
  });

  it('takes NaN for no data, and survives a listener that throws', async () => {
    const { clock, world, sources, follow } = timeline();
    world.value = NaN;
    const request = { spec: { redis: { address: 'redis', key: 'mail' } }, intervalMs: 1000, timeoutMs: 3000 };
    sources.hub.follow({ ...request, ...inNamespace('default') }, () => {
      throw new Error('a bug');
    });
    const { results } = follow();
    await clock.advance(0);
    expect(results).toMatchObject([{ measurement: { value: undefined } }]);
  });
});

describe('hints', () => {
  it('reads at once when idle, and again for a hint that came during a read', async () => {
    const { clock, world, follow, hint } = timeline();
    const { results } = follow();
    await clock.advance(1000);
    world.readMs = 10;
    hint();
    await clock.advance(5);
    world.value = 2;
    hint();
    await clock.advance(1000);
    expect(world.reads.map(({ atMs }) => atMs)).toEqual([0, 1000, 1010]);
    expect(results.at(-1)).toMatchObject({ trigger: 'hint', measurement: { value: 2 } });
  });

  it('bounds the reads of a key written 10,000 times a second, and sees the last write', async () => {
    const { clock, world, follow, hint } = timeline();
    const { results } = follow();
    for (let step = 0; step < 600; step++) {
      await clock.advance(5);
      for (let write = 0; write < 50; write++, world.value++) hint();
    }
    await clock.advance(100);
    expect(world.reads.length).toBeLessThanOrEqual(40);
    expect(results.at(-1)?.measurement?.value).toBe(world.value);
  });

  it('bounds the reads of many busy keys together', async () => {
    const { clock, world, follow, hint } = timeline();
    for (let at = 0; at < 500; at++) follow({}, { key: `mail-${at}` });
    for (let step = 0; step < 150; step++) {
      if (step === 100) world.reads.length = 0;
      await clock.advance(20);
      hint();
    }
    expect(world.reads.length).toBeLessThan(1500);
  });
});

describe('Secrets', () => {
  const login = { passwordSecretRef: { name: 'redis', key: 'password' } };

  it('gets a Secret once for all signals, and takes up a rotation', async () => {
    const { clock, world, follow } = timeline();
    for (const key of ['a', 'b', 'c']) follow({ intervalMs: 1000 }, { ...login, key });
    await clock.advance(20_000);
    expect(world.gets).toBe(1);
    world.secret = { password: 'second-password\r\n' };
    await clock.advance(15_000);
    expect([world.gets, world.open, world.reads.at(-1)?.password]).toEqual([2, 3, 'second-password']);
  });

  it('gets it again when a login fails', async () => {
    const { clock, world, follow } = timeline();
    world.failure = new SourceError('AuthenticationFailed', 'wrong password');
    follow({}, login);
    await clock.advance(0);
    world.secret = { password: 'second-password' };
    await clock.advance(3000);
    expect(world.reads.at(-1)?.password).toBe('second-password');
  });

  it.for([
    [undefined, 'SecretMissing', 'Secret default/redis does not exist'],
    [{ other: 'x' }, 'SecretMissing', 'Secret redis has no key "password"'],
    [{ password: '' }, 'SecretMissing', 'key "password" of Secret redis is empty'],
    [new KubeError(403, 'Forbidden', 'no'), 'SecretUnavailable', 'cannot read Secret default/redis: no'],
  ] as const)('fails, and recovers, when the Secret becomes %j', async ([secret, reason, message]) => {
    const { clock, world, follow } = timeline();
    const { results } = follow({ intervalMs: 1000 }, login);
    await clock.advance(0);
    world.secret = secret;
    await clock.advance(35_000);
    expect(results.at(-1)?.error).toEqual({ reason, message });
    world.secret = { password: 'back' };
    await clock.advance(3000);
    expect(results.at(-1)?.error).toBeUndefined();
  });

  it('keeps the last known value through an API server outage', async () => {
    const { clock, world, follow } = timeline();
    const { results } = follow({ intervalMs: 5000 }, login);
    await clock.advance(0);
    world.secret = new KubeError(0, 'Unreachable', 'connection refused');
    await clock.advance(600_000);
    expect(results.filter(({ error }) => error)).toEqual([]);
    expect(world.gets).toBeGreaterThan(10);
  });

  it("prefers the caller's Secrets, and shares no read between different ones", async () => {
    const { clock, world, follow } = timeline();
    for (const password of ['one', 'two']) follow({ secrets: { redis: { password } } }, login);
    await clock.advance(0);
    expect([world.gets, ...world.reads.map(({ password }) => password)]).toEqual([0, 'one', 'two']);
  });

  it('scrubs errors and logs', async () => {
    const { clock, world, sources, follow } = timeline();
    world.failure = new Error('login failed', { cause: new Error('first-password is wrong') });
    const { results } = follow({}, login);
    await clock.advance(0);
    expect(results[0]?.error?.message).toBe('login failed: [redacted] is wrong');
    expect(sources.logs).toHaveLength(2);
    expect(sources.logs.join()).not.toContain('first-password');
  });
});

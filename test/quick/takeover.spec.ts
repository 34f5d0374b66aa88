import { expect, it } from 'vitest';
import { autoscaler, deployment, startSimulation } from './index.ts';

const NAMES = Array.from({ length: 8 }, (_, index) => `w${index}`);
const PROMPT = { cooldown: '0s', scaleDown: { window: '0s' } };
const TO_FIRST = { from: 'second', to: 'observer' };

/** Two observers that have divided eight Autoscalers, each at 2. `theirs` is one of the first observer's. */
async function setUp(before: (sim: Awaited<ReturnType<typeof startSimulation>>) => void = () => undefined) {
  const sim = await startSimulation({ pods: false });
  before(sim);
  const second = sim.addObserver('second');
  await second.restart();
  const shop = sim.tenant('shop');
  for (const name of NAMES)
    for (const manifest of [deployment(name, 2), autoscaler(name, PROMPT)]) shop.apply(manifest);
  await sim.advance(100);
  for (const name of NAMES) await shop.push(name, 2);
  await sim.advance(5000);
  const { policies } = await sim.settle(sim.api().listPolicies({}));
  const theirs = policies.find(({ observer }) => observer === 'observer')?.policy?.name;
  const removals = () => sim.cluster.writes({ resource: 'leases', verb: 'delete' });
  const raise = (minReplicas: number) => shop.patch('Autoscaler', theirs!, { spec: { minReplicas } });
  return { sim, second, shop, theirs: theirs!, removals, raise };
}

it("serves a killed observer's policies at once, each time", async () => {
  const { sim, shop, theirs, raise } = await setUp();
  for (const count of [3, 4]) {
    sim.observer.kill();
    raise(count);
    await sim.until(() => expect(shop.replicas(theirs)).toBe(count), 500);
    await sim.observer.restart();
    await sim.advance(5000);
  }
});

it('waits for the Lease of an observer whose node has vanished', async () => {
  const { sim, shop, theirs, raise } = await setUp();
  // Its connections stay open, and it does nothing more.
  sim.cluster.inject({ match: { client: 'observer' }, hang: true });
  sim.cluster.breakWatches({ client: 'observer' }, 'stall');
  sim.observer.clock.kill();
  raise(3);
  expect(await sim.until(() => expect(shop.replicas(theirs)).toBe(3), 7500)).toBeGreaterThanOrEqual(5000);
});

it.each([
  ['slow', { delayMs: 3000 }],
  ['silent', { hang: true }],
  ['down', { down: true }],
])('hands nothing over while the API server is %s', async (_how, fault) => {
  const { sim, removals } = await setUp();
  const outage = sim.cluster.inject(fault);
  await sim.advance(30_000);
  outage.remove();
  await sim.advance(30_000);
  expect(removals()).toEqual([]);
});

it('takes no refusal for death from a peer that has never answered', async () => {
  const { sim, removals } = await setUp(({ network }) => network.inject({ match: TO_FIRST, down: true }));
  await sim.advance(60_000);
  expect(removals()).toEqual([]);
});

it('leaves a peer alone whose connection breaks and comes back', async () => {
  const { sim, removals } = await setUp();
  sim.network.inject({ match: TO_FIRST, code: 'Unavailable', times: 5 });
  sim.network.reset(TO_FIRST);
  await sim.advance(60_000);
  expect(removals()).toEqual([]);
});

it('removes a live peer only once when a firewall begins to reject it', async () => {
  const { sim, removals } = await setUp();
  sim.network.inject({ match: TO_FIRST, down: true });
  sim.network.reset(TO_FIRST);
  await sim.advance(60_000);
  expect([removals().length, sim.cluster.list('Lease').length]).toEqual([1, 2]);
});

it('refuses the writes of a live peer that was taken for dead and cannot learn of it', async () => {
  const { sim, shop, theirs, removals } = await setUp();
  sim.cluster.inject({ match: { client: 'observer' }, hang: true });
  sim.cluster.breakWatches({ client: 'observer' }, 'stall');
  sim.network.inject({
    match: ({ from, to }) => [from, to].includes('second') && from !== 'test' && [from, to].includes('observer'),
    down: true,
  });
  sim.network.reset(TO_FIRST);
  await sim.until(() => removals().length === 1, 500);
  const orders = () => sim.network.calls.filter(({ from, method }) => from === 'observer' && method === 'Apply');
  const before = orders().length;
  // Only the first observer gets it.
  await shop.push(theirs, 9).catch(() => undefined);
  await sim.advance(20_000);
  expect(orders().length).toBeGreaterThan(before);
  expect(shop.replicas(theirs)).toBe(2);
});

it("drops a killed observer's decision that was waiting in the actuator", async () => {
  const { sim, shop, theirs } = await setUp();
  const throttle = sim.cluster.inject({ match: { subresource: 'scale' }, status: 429, retryAfterMs: 2000, times: 1 });
  await shop.push(theirs, 1);
  await sim.until(() => throttle.hits === 1, 500);
  await shop.push(theirs, 2);
  sim.observer.kill();
  await sim.advance(20_000);
  expect(sim.cluster.writes({ subresource: 'scale' })).toEqual([]);
});

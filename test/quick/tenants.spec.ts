import { expect, it } from 'vitest';
import { autoscaler, conditionOf, deployment, startSimulation, type Simulation } from './index.ts';
import { EXTERNAL_TARGET, OWN_DECIDER, serveDecider, serveExternalTarget } from './index.ts';

const many = (count: number, make: (name: string) => void) =>
  Array.from({ length: count }, (_, index) => make(`p${index}`));
const PUSHED = { signals: [{ name: 'load', push: { name: 'all' }, perReplica: 1 }] };

/** Scales a well-behaved namespace's workload, which must take no simulated time to speak of. */
async function bystander(sim: Simulation) {
  const shop = sim.tenant('shop');
  shop.apply(deployment('web'));
  shop.apply(autoscaler('web'));
  return async (load: number) => {
    await shop.push('web', load);
    await sim.until(() => expect(shop.replicas('web')).toBe(load), 50);
    await sim.until(() => expect(shop.get('Autoscaler', 'web').status.currentReplicas).toBe(load), 1000);
  };
}

it.each(['this release', 'an earlier release'])(
  "delays nobody for one namespace's slow writes, with an actuator of %s",
  async (release) => {
    const sim = await startSimulation({ pods: false });
    if (release !== 'this release')
      sim.network.inject({ match: ({ method }) => method.endsWith('Each'), code: 'Unimplemented' });
    const scale = await bystander(sim);
    const slow = sim.tenant('slow');
    many(40, (name) => [slow.apply(deployment(name)), slow.apply(autoscaler(name, PUSHED))]);
    await sim.advance(1000);
    const webhook = sim.cluster.inject({
      match: ({ namespace, verb }) => namespace === 'slow' && verb !== 'get',
      delayMs: 8000,
    });
    const values = ['slow/all', 'shop/web'].map((key) => ({
      namespace: key.split('/')[0],
      name: key.split('/')[1],
      value: 2,
    }));
    await sim.settle(sim.api().pushValues({ values }));
    for (const load of [2, 3, 4]) await scale(load);
    expect([webhook.hits > 20, slow.replicas('p0')]).toEqual([true, 0]);
    webhook.remove();
    await sim.until(() => expect(slow.list('Deployment').filter(({ spec }) => spec.replicas !== 2)).toEqual([]));
  },
);

it('limits the calls to an external target that hangs for one namespace, and serves the others', async () => {
  const external = { externalTargets: EXTERNAL_TARGET };
  const sim = await startSimulation({ pods: false, observer: external, actuator: external });
  const { counts, hung } = await serveExternalTarget(sim);
  const scale = await bystander(sim);
  const [slow, other] = [sim.tenant('slow'), sim.tenant('other')];
  const spec = { ...PUSHED, targetRef: undefined, externalTarget: { name: 'machines' } };
  many(40, (name) => slow.apply(autoscaler(name, spec)));
  other.apply(autoscaler('one', spec));
  await sim.advance(1000);
  hung.set('slow', 0);
  await slow.push('all', 2);
  await scale(3);
  await other.push('all', 4);
  await sim.until(() => expect(counts.get('other/one')).toBe(4), 50);
  expect(hung.get('slow')).toBe(32);

  // Statuses wait for their namespace's wave of scale-ups, but no policy waits for its status.
  slow.apply(deployment('web'));
  for (const minReplicas of [1, 5]) {
    slow.apply(autoscaler('web', { minReplicas }));
    await sim.until(() => expect(slow.replicas('web')).toBe(minReplicas), 50);
  }
});

it('lets the step after a scale wait for a wave of scale-ups, but not for long, and not with a new reading', async () => {
  const sim = await startSimulation({ pods: false });
  const shop = sim.tenant('shop');
  many(40, (name) => [shop.apply(deployment(name)), shop.apply(autoscaler(name, PUSHED))]);
  shop.apply(deployment('web'));
  shop.apply(autoscaler('web', { scaleUp: { maxStep: 1 } }));
  await shop.push('web', 0);
  await sim.advance(1000);
  sim.cluster.inject({ match: ({ name, subresource }) => subresource === 'scale' && name === 'p0', delayMs: 8000 });
  const values = [
    { namespace: 'shop', name: 'all', value: 2 },
    { namespace: 'shop', name: 'web', value: 4 },
  ];
  await sim.settle(sim.api().pushValues({ values }));
  await sim.advance(1000);
  expect(shop.replicas('web')).toBe(1);
  await shop.push('web', 5);
  await sim.until(() => expect(shop.replicas('web')).toBe(2), 50);
  await sim.until(() => expect(shop.replicas('web')).toBe(5), 2100);
});

it("slows a namespace whose questions take much of a decider's time, and says so", async () => {
  const sim = await startSimulation({ pods: false, observer: { deciders: OWN_DECIDER } });
  let asked = 0;
  await serveDecider(sim, () => {
    asked++;
    return { excessMs: 500, askAgainAtMs: sim.clock.now() + 100, kind: { case: 'replicas', value: { replicas: 0 } } };
  });
  const scale = await bystander(sim);
  const costly = sim.tenant('costly');
  costly.apply(deployment('web'));
  costly.apply(autoscaler('web', { decider: 'own' }));
  await sim.advance(30_000);
  await scale(3);
  expect([asked < 12, conditionOf(costly.get('Autoscaler', 'web'), 'Throttled')]).toEqual([
    true,
    'True/NamespaceOverBudget',
  ]);
});

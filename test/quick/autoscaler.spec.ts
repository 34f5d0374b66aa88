import { expect, it } from 'vitest';
import { autoscaler, conditionOf, deployment, startSimulation, type SimulationOptions } from './index.ts';

const MINUTE = 60_000;

async function scaledTo(load: number, spec: object = {}, options: SimulationOptions = {}) {
  const sim = await startSimulation(options);
  const shop = sim.tenant('shop');
  shop.apply(deployment('web'));
  shop.apply(autoscaler('web', spec));
  await shop.push('web', load);
  await sim.until(() => expect(shop.get('Deployment', 'web').status.readyReplicas).toBe(load));
  return {
    sim,
    shop,
    scales: () => sim.cluster.writes({ subresource: 'scale' }).map(({ body }) => body!.spec.replicas ?? 0),
  };
}

it('wakes a workload, writes nothing while it is steady, and takes it back to zero', async () => {
  const { sim, shop, scales } = await scaledTo(3);
  await sim.advance(MINUTE);
  expect(conditionOf(shop.get('Autoscaler', 'web'))).toMatch(/^True/);
  const writes = () => sim.cluster.writes(({ resource }) => resource !== 'leases').length;
  const before = writes();
  await sim.advance(10 * MINUTE);
  expect(writes()).toBe(before);

  await shop.push('web', 0);
  await sim.until(() => expect(shop.list('Pod')).toEqual([]), 10 * MINUTE);
  expect([scales()[0], scales().at(-1)]).toEqual([3, 0]);
  expect(shop.list('Event').length).toBeGreaterThan(0);
});

it.each([{ down: true }, { hang: true }])('holds its count and its bounds while the decider is %o', async (fault) => {
  const { sim, shop } = await scaledTo(3);
  const outage = sim.network.inject({ match: { to: 'decider' }, ...fault });
  await shop.push('web', 8);
  await sim.advance(MINUTE);
  expect(shop.replicas('web')).toBe(3);
  shop.patch('Autoscaler', 'web', { spec: { minReplicas: 5 } });
  await sim.until(() => expect(shop.replicas('web')).toBe(5), 15_000);
  outage.remove();
  await sim.until(() => expect(shop.replicas('web')).toBe(8), 15_000);
});

it('scales once when replies are lost, and goes on after refused writes', async () => {
  const { sim, shop, scales } = await scaledTo(2);
  sim.network.inject({ match: { method: 'Apply' }, loseReply: true, times: 1 });
  sim.cluster.inject({ match: { verb: 'update', subresource: 'scale' }, loseReply: true, times: 1 });
  await shop.push('web', 4);
  await sim.advance(10_000);
  const refusals = sim.cluster.inject({ match: { subresource: 'scale' }, status: 500, times: 5 });
  await shop.push('web', 6);
  await sim.advance(20_000);
  expect([refusals.hits, scales()]).toEqual([5, [2, 4, 6]]);
});

it('does not shrink while the watch of its target is stalled', async () => {
  const { sim, shop } = await scaledTo(4);
  const reads = ({ resource, verb }: { resource: string; verb: string }) =>
    resource === 'deployments' && ['list', 'watch'].includes(verb);
  const outage = sim.cluster.inject({ match: reads, hang: true });
  sim.cluster.breakWatches(reads, 'stall');
  await sim.advance(20_000);
  await shop.push('web', 1);
  await sim.advance(10 * MINUTE);
  expect(shop.replicas('web')).toBe(4);
  outage.remove();
  await sim.until(() => expect(shop.replicas('web')).toBe(1), 10 * MINUTE);
});

it('changes nothing when every service is killed and started again', async () => {
  const { sim, shop, scales } = await scaledTo(4);
  for (const service of [sim.observer, sim.actuator, sim.decider]) await service.restart();
  await sim.advance(MINUTE);
  await shop.push('web', 4);
  await sim.advance(5 * MINUTE);
  expect(scales()).toEqual([4]);
});

it('goes on after etcd is restored from a snapshot', async () => {
  const { sim, shop } = await scaledTo(2);
  const snapshot = sim.cluster.snapshot();
  await shop.push('web', 5);
  await sim.advance(MINUTE);
  sim.cluster.restore(snapshot);
  expect(shop.replicas('web')).toBe(2);
  await sim.until(() => expect(shop.replicas('web')).toBe(5));
});

it('adds a Reservation to the demand until it expires, and then deletes it', async () => {
  const { sim, shop } = await scaledTo(1);
  const spec = { autoscaler: 'web', replicas: 3, expiresAt: new Date(sim.clock.now() + 2 * MINUTE).toISOString() };
  shop.apply({ apiVersion: 'tideline.dev/v1alpha1', kind: 'Reservation', metadata: { name: 'launch' }, spec });
  await sim.until(() => expect(shop.replicas('web')).toBe(4), 1000);
  await sim.actuator.restart();
  await sim.advance(MINUTE);
  expect(shop.replicas('web')).toBe(4);
  await sim.until(() => expect([shop.replicas('web'), shop.list('Reservation')]).toEqual([1, []]), 10 * MINUTE);
});

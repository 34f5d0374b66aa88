import { expect, it } from 'vitest';
import { autoscaler, conditionOf, deployment, startSimulation } from './index.ts';

const BUSY = 'example.com/busy';
const ONLY_IDLE = { cooldown: '0s', scaleDown: { window: '0s', onlyIdle: true }, busyPods: { annotation: BUSY } };

async function fourPods(kind: string, spec: object = ONLY_IDLE) {
  const sim = await startSimulation();
  const shop = sim.tenant('shop');
  shop.apply({ ...deployment('web'), kind });
  shop.apply(autoscaler('web', { targetRef: { kind, name: 'web' }, ...spec }));
  await shop.push('web', 4);
  await sim.until(() => expect(shop.get(kind, 'web').status.readyReplicas).toBe(4));
  const pods = () => shop.list('Pod').flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.name));
  const annotate = (name: string, annotations: object) => shop.patch('Pod', name, { metadata: { annotations } });
  return { sim, shop, pods, annotate, policy: () => shop.get('Autoscaler', 'web') };
}

it("removes only a Deployment's idle pods, and each busy one once it is done", async () => {
  const { sim, shop, pods, annotate, policy } = await fourPods('Deployment');
  const busy = pods().slice(2);
  for (const name of busy) annotate(name, { [BUSY]: 'true' });
  await shop.push('web', 0);
  await sim.advance(5000);
  expect([pods(), conditionOf(policy(), 'Limited')]).toEqual([busy, 'True/BusyPods']);
  annotate(busy[0]!, { [BUSY]: 'false' });
  await sim.until(() => expect(pods()).toEqual([busy[1]]), 1000);
  annotate(busy[1]!, { [BUSY]: null });
  await sim.until(() => expect(pods()).toEqual([]), 1000);
});

it('spares a busy pod although consolidation has marked it to go first', async () => {
  const { sim, shop, pods, annotate } = await fourPods('Deployment');
  const last = pods().at(-1)!;
  annotate(last, { [BUSY]: 'true', 'controller.kubernetes.io/pod-deletion-cost': '-1000003' });
  await shop.push('web', 0);
  await sim.until(() => expect(pods()).toEqual([last]));
});

it('shrinks a StatefulSet down to its last busy pod', async () => {
  const { sim, shop, pods, annotate } = await fourPods('StatefulSet');
  annotate('web-2', { [BUSY]: '1' });
  await shop.push('web', 0);
  await sim.advance(5000);
  expect(pods()).toEqual(['web-0', 'web-1', 'web-2']);
});

it('spares a pod that has become busy without the observer knowing yet', async () => {
  const { sim, shop, pods, annotate } = await fourPods('Deployment');
  sim.cluster.breakWatches({ resource: 'pods' }, 'stall');
  const last = pods().at(-1)!;
  annotate(last, { [BUSY]: 'true' });
  await shop.push('web', 0);
  await sim.until(() => expect(pods()).toEqual([last]));
});

it('does not shrink if the busy pods cannot be protected, and says why', async () => {
  const { sim, shop, pods, annotate, policy } = await fourPods('Deployment');
  const [first, second] = pods() as [string, string];
  annotate(first, { [BUSY]: 'true' });
  const refusal = sim.cluster.inject({ match: { resource: 'pods', verb: 'patch' }, status: 403 });
  await shop.push('web', 0);
  await sim.until(() => expect(conditionOf(policy())).toBe('False/BusyPodsUnprotected'));
  annotate(second, { 'controller.kubernetes.io/pod-deletion-cost': '2000000' });
  refusal.remove();
  await sim.advance(10_000);
  expect([pods().length, conditionOf(policy())]).toEqual([4, 'False/BusyPodsUnprotected']);
});

it('says so when onlyIdle has nothing to go by', async () => {
  const { sim, shop, pods, policy } = await fourPods('Deployment', { ...ONLY_IDLE, busyPods: undefined });
  await shop.push('web', 0);
  await sim.advance(5000);
  expect([pods().length, conditionOf(policy())]).toEqual([4, 'False/BusyPodsUnknown']);
});

it('lets a pod that takes a minute start, although the cooldown is 30 s', async () => {
  const sim = await startSimulation({ pods: { startMs: () => 60_000 } });
  const shop = sim.tenant('shop');
  shop.apply(deployment('web'));
  shop.apply(autoscaler('web', { cooldown: '30s' }));
  await shop.push('web', 1);
  await sim.until(() => expect(shop.replicas('web')).toBe(1));
  await shop.push('web', 0);
  await sim.advance(85_000);
  expect(shop.get('Deployment', 'web').status.readyReplicas).toBe(1);
  await sim.until(() => expect(shop.replicas('web')).toBe(0), 6000);
});

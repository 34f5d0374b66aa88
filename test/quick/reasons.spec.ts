// What the live API says, which is what the command line and the console show.
import { expect, it } from 'vitest';
import { autoscaler, deployment, jobScaler, nodePool, startSimulation, worker, type Simulation } from './index.ts';

const explain = (sim: Simulation, kind: string, namespace: string, name: string) =>
  sim.settle(sim.api().getPolicy({ kind, namespace, name }));

it('gives a Worker the signals, bounds and reasons of its Autoscaler', async () => {
  const sim = await startSimulation();
  const shop = sim.tenant('shop');
  const signals = [{ name: 'queue', push: { name: 'mail' }, perReplica: 5 }];
  shop.apply(worker('mailer', { autoscale: { maxReplicas: 8, signals } }));
  await shop.push('mail', 15);
  await sim.advance(5000);
  expect((await explain(sim, 'Worker', 'shop', 'mailer')).policy).toMatchObject({
    policy: { kind: 'Worker' },
    scaledBy: { kind: 'Autoscaler', name: 'mailer' },
    capacity: { ready: 3, max: 8 },
    signals: [{ name: 'queue', reading: { value: 15 } }],
    latest: { reason: 'PerReplica' },
  });
});

it('says that Jobs are still running when their queue is empty', async () => {
  const sim = await startSimulation();
  const shop = sim.tenant('shop');
  shop.apply(jobScaler('video'));
  await shop.push('video', 4);
  await sim.advance(3000);
  await shop.push('video', 0);
  await sim.advance(1000);
  const { policy } = await explain(sim, 'JobScaler', 'shop', 'video');
  expect(policy?.latest?.reasons.at(-1)).toMatchObject({
    to: 4,
    message: '4 are still running, and no more are needed',
  });
});

it('lists the release of a node once, with no change that was not made and no raw time', async () => {
  const sim = await startSimulation();
  const batch = sim.tenant('batch');
  for (const manifest of nodePool('large', { hold: '20s' })) sim.cluster.apply(manifest);
  batch.apply(deployment('render', 4, { nodeSelector: { pool: 'large' } }));
  await sim.until(() => expect(batch.get('Deployment', 'render').status.readyReplicas).toBe(4), 120_000);
  batch.patch('Deployment', 'render/scale', { spec: { replicas: 1 } });
  await sim.until(() => expect(sim.cluster.list('Node', 'pool=large')).toHaveLength(1), 120_000);
  const { history } = await explain(sim, 'NodeScaler', '', 'large');
  expect(history.filter(({ from, to }) => from !== to)).toMatchObject([
    { from: 2, to: 1, acted: true },
    { from: 0, to: 2, acted: true },
  ]);
  expect(history.flatMap(({ reasons }) => reasons.map(({ message }) => message)).join()).not.toMatch(/\d\d:\d\dZ/);
});

it('lists a policy with the reason of the signal that set its count, not of the last one', async () => {
  const sim = await startSimulation();
  const shop = sim.tenant('shop');
  const signals = ['large', 'small'].map((name) => ({ name, push: { name }, perReplica: 1 }));
  shop.apply(deployment('web'));
  shop.apply(autoscaler('web', { signals }));
  await shop.push('small', 2);
  await shop.push('large', 7);
  await sim.until(() => shop.replicas('web') === 7);
  const { policies } = await sim.settle(sim.api().listPolicies({ namespace: 'shop' }));
  expect(policies[0]?.latest?.reasons).toMatchObject([{ to: 7, message: expect.stringContaining('large is 7') }]);
});

import { expect, it } from 'vitest';
import { conditionOf, deployment, nodePool, startSimulation } from './index.ts';

it('adds nodes once for pods that wait, although a reply is lost, and gives them back', async () => {
  const sim = await startSimulation();
  const batch = sim.tenant('batch');
  const resizes = { verb: 'patch', resource: 'machinedeployments' } as const;
  const lost = sim.cluster.inject({ match: resizes, loseReply: true, times: 1 });
  for (const manifest of nodePool('large', { hold: '2m' })) sim.cluster.apply(manifest);
  batch.apply(deployment('render', 5, { nodeSelector: { pool: 'large' } }));
  await sim.until(() => expect(batch.get('Deployment', 'render').status.readyReplicas).toBe(5), 120_000);
  expect([lost.hits, sim.cluster.writes(resizes).map(({ body }) => body!.spec.replicas)]).toEqual([1, [3]]);

  await sim.observer.restart();
  batch.patch('Deployment', 'render/scale', { spec: { replicas: 0 } });
  const tookMs = await sim.until(() => expect(sim.cluster.list('Node', 'pool=large')).toEqual([]), 600_000);
  expect(tookMs).toBeGreaterThanOrEqual(120_000);
});

it('backs off from a size that something puts back, and says so until one stands', async () => {
  const sim = await startSimulation();
  const resizes = { verb: 'patch', resource: 'machinedeployments', subresource: 'scale' } as const;
  for (const manifest of nodePool('managed')) sim.cluster.apply(manifest);
  const pool = sim.cluster.namespace('default');
  sim.tenant('batch').apply(deployment('render', 5, { nodeSelector: { pool: 'managed' } }));
  const ready = () => conditionOf(sim.cluster.get('NodeScaler', 'managed'));
  for (let second = 0; second < 40; second++) {
    await sim.advance(1000);
    pool.patch('MachineDeployment', 'managed', { spec: { replicas: 0 } });
  }
  expect([sim.cluster.writes(resizes).length, ready()]).toEqual([3, 'False/SizePutBack']);
  await sim.until(() => expect(ready()).toBe('True/Sizing'), 300_000);
  expect(sim.cluster.list('Node', 'pool=managed')).toHaveLength(3);
});

it('takes a node out of load balancers before it goes, and lists no Nodes to remove it', async () => {
  const sim = await startSimulation();
  const batch = sim.tenant('batch');
  for (const manifest of nodePool('large', { hold: '1m' })) sim.cluster.apply(manifest);
  batch.apply(deployment('render', 4, { nodeSelector: { pool: 'large' } }));
  await sim.until(() => expect(batch.get('Deployment', 'render').status.readyReplicas).toBe(4), 120_000);
  const lists = sim.cluster.inject({ match: { verb: 'list', resource: 'nodes' }, status: 500 });
  batch.patch('Deployment', 'render/scale', { spec: { replicas: 0 } });
  const nodes = () => sim.cluster.list('Node', 'pool=large');
  await sim.until(
    () => expect(nodes()[0]?.spec.taints).toMatchObject([{ key: 'ToBeDeletedByClusterAutoscaler' }]),
    120_000,
  );
  await sim.until(() => expect(nodes()).toEqual([]), 60_000);
  const [cordon] = sim.cluster.writes({ resource: 'nodes' });
  const removal = sim.cluster.writes({ resource: 'machinedeployments', subresource: 'scale' }).at(-1);
  expect(removal!.atMs - cordon!.atMs).toBeGreaterThan(4900);
  expect(lists.hits).toBe(0);
});

import { expect, it } from 'vitest';
import { autoscaler, conditionOf, deployment, jobScaler, startSimulation, worker, type Tenant } from './index.ts';

const reasonsIn = (shop: Tenant): string[] => shop.list('Event').map(({ reason }) => reason);

const service = (name: string) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { selector: { app: name }, ports: [{ port: 80 }] },
});
const routed = (name: string) =>
  autoscaler(name, { signals: [{ name: 'web', requests: { service: name }, perReplica: 1 }] });
const downstream = (name: string) => autoscaler(name, { upstream: [{ name: 'before' }] });
const autoscale = { maxReplicas: 2, signals: [{ name: 'load', push: { name: 'load' }, perReplica: 1 }] };

const REFERENCES = [
  { reason: 'TargetNotFound', resource: 'deployments', referred: deployment('web'), rest: [autoscaler('web')] },
  {
    reason: 'ServiceNotFound',
    resource: 'services',
    referred: service('web'),
    rest: [deployment('web'), routed('web')],
  },
  ...[
    { resource: 'jobscalers', referred: jobScaler('before') },
    { resource: 'workers', referred: worker('before', { autoscale }) },
  ].map((stage) => ({ ...stage, reason: 'UpstreamNotFound', rest: [deployment('web'), downstream('web')] })),
];

/** Every watch that the policies need is open, and all that they say is kept. */
async function withWatchesOpen() {
  const sim = await startSimulation({ pods: false });
  for (const manifest of [deployment('other'), service('other'), routed('other')]) sim.tenant('other').apply(manifest);
  await sim.tenant('shop').push('web', 0);
  await sim.advance(1000);
  const said = () => JSON.stringify(sim.cluster.writes({ namespace: 'shop' }).map(({ body }) => body));
  return { sim, shop: sim.tenant('shop'), said };
}

it.each(REFERENCES)(
  'says no $reason while the watch of $resource lags',
  async ({ reason, resource, referred, rest }) => {
    const { sim, shop, said } = await withWatchesOpen();
    sim.cluster.breakWatches({ client: 'observer', resource }, 'stall');
    for (const manifest of [referred, ...rest]) shop.apply(manifest);
    await sim.advance(40_000);
    expect(conditionOf(shop.get('Autoscaler', 'web'))).toBeDefined();
    expect(said()).not.toContain(reason);
  },
);

it.each(REFERENCES.slice(0, 3))('says $reason within a second when it is true', async ({ reason, rest }) => {
  const { sim, shop, said } = await withWatchesOpen();
  for (const manifest of rest) shop.apply(manifest);
  await sim.until(() => expect(said()).toContain(reason), 1000);
});

async function waking() {
  const sim = await startSimulation({ pods: false });
  const shop = sim.tenant('shop');
  await shop.push('web', 1);
  const create = () => [deployment('web'), autoscaler('web')].forEach((manifest) => shop.apply(manifest));
  return { sim, shop, create };
}

it('wakes a new workload with four writes', async () => {
  const { sim, create } = await waking();
  create();
  await sim.advance(60_000);
  const writes = sim.cluster.writes({ namespace: 'shop' }).map(({ resource, subresource }) => subresource ?? resource);
  expect(writes).toEqual(['status', 'scale', 'status', 'events']);
});

it.each([
  ['expires while it waits', { status: 429, retryAfterMs: 7000, times: 1 }],
  ['times out', { hang: true, times: 1 }],
  ['meets a failing server', { status: 500, times: 6 }],
])('sends an Event again that %s, and not its status', async (_how, fault) => {
  const { sim, shop, create } = await waking();
  sim.cluster.inject({ ...fault, match: { resource: 'events', verb: 'create' } });
  create();
  await sim.until(() => expect(reasonsIn(shop)).toEqual(['ScaledUp']), 120_000);
  expect(sim.cluster.writes({ subresource: 'status' })).toHaveLength(2);
});

it('gives up an Event that is refused', async () => {
  const { sim, create } = await waking();
  const refusal = sim.cluster.inject({ status: 403, match: { resource: 'events', verb: 'create' } });
  create();
  await sim.advance(60_000);
  expect(refusal.hits).toBe(1);
});

it('grows a workload after a restart before it has adopted the others', async () => {
  const sim = await startSimulation({ pods: false });
  const shop = sim.tenant('shop');
  const names = Array.from({ length: 300 }, (_, index) => `w${String(index + 1000)}`);
  const plan = (name: string, data: object) =>
    shop.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });
  const signals = (name: string) => [{ name: 'plan', kubernetesResource: { name, key: 'size' }, perReplica: 1 }];
  const last = names.at(-1)!;
  for (const name of ['rest', last]) plan(name, { size: '1' });
  for (const name of names) {
    shop.apply(deployment(name, 1));
    shop.apply(autoscaler(name, { signals: signals(name === last ? last : 'rest') }));
  }
  await sim.until(() => shop.list('Autoscaler').every((policy) => conditionOf(policy)?.startsWith('True')));
  await sim.observer.stop();

  plan(last, { size: '2' });
  sim.network.inject({ match: { method: 'Decide' }, delayMs: 1000 });
  await sim.observer.restart();
  await sim.until(() => expect(shop.replicas(last)).toBe(2), 1500);
  const adopted = async () => (await sim.settle(sim.api().listPolicies({}))).policies.every(({ latest }) => latest);
  expect(await adopted()).toBe(false);
  await sim.until(adopted);
});

import { expect, it } from 'vitest';
import { scaledObject } from '../keda/index.ts';
import { budget, watchPeak } from './budgets.ts';
import { autoscaler, conditionOf, deployment, jobScaler, startSimulation } from './index.ts';
import type { Service, Simulation, SimulationOptions, Tenant } from './index.ts';

const OBSERVERS = ['observer', 'second', 'third'];
const NAMES = Array.from({ length: 9 }, (_, at) => `w${at}`);
const MINUTE = 60_000;

interface Divided {
  sim: Simulation;
  shop: Tenant;
  others: Service[];
}

async function divide(manifestsOf: (name: string) => object[], options?: SimulationOptions): Promise<Divided> {
  const sim = await startSimulation(options);
  const others = OBSERVERS.slice(1).map((name) => sim.addObserver(name));
  for (const observer of others) await observer.restart();
  const shop = sim.tenant('shop');
  for (const manifest of NAMES.flatMap(manifestsOf)) shop.apply(manifest);
  await sim.advance(MINUTE);
  const { policies } = await sim.settle(sim.api().listPolicies({}));
  expect(new Set(policies.map(({ observer }) => observer))).toEqual(new Set(OBSERVERS));
  return { sim, shop, others };
}

async function pushAll({ shop }: Divided, value: number): Promise<void> {
  for (const name of NAMES) await shop.push(name, value);
}

const allReach = ({ sim, shop }: Divided, count: number, withinMs = 1000): Promise<number> =>
  sim.until(() => expect(NAMES.map((name) => shop.replicas(name))).toEqual(NAMES.map(() => count)), withinMs);

/** Leaves every policy to the first observer, which must need neither to read nor to write any for that. */
async function takeOver({ sim, others }: Divided): Promise<void> {
  const calls = (): object[] =>
    sim.cluster.requests(({ resource, verb, query }) => {
      return /scalers|scaledobjects|deployments/.test(resource) && verb !== 'watch' && query.limit !== '1';
    });
  await sim.advance(MINUTE);
  const before = calls().length;
  for (const observer of others) await observer.stop();
  await sim.advance(10_000);
  expect(calls().slice(before)).toEqual([]);
}

it("takes over the others' policies as they were last edited, each time that it gains them", async () => {
  const divided = await divide((name) => [deployment(name), autoscaler(name), jobScaler(`job-${name}`)]);
  const { shop, others } = divided;
  await pushAll(divided, 1);
  for (const maxReplicas of [4, 6]) {
    for (const name of NAMES) shop.apply(autoscaler(name, { maxReplicas }));
    await takeOver(divided);
    await pushAll(divided, 9);
    await allReach(divided, maxReplicas);
    for (const observer of others) await observer.restart();
    await pushAll(divided, maxReplicas - 1);
    await allReach(divided, maxReplicas - 1, 10 * MINUTE);
  }
});

it('refuses the younger of two rivals wherever their target is served, and follows a change of target', async () => {
  const rival = (name: string, target = name): object =>
    autoscaler(`x-${name}`, { targetRef: { kind: 'Deployment', name: target }, minReplicas: 7 });
  const divided = await divide((name) => [deployment(name), autoscaler(name, { minReplicas: 2 }), rival(name)]);
  const { sim, shop } = divided;
  const refused = (): unknown[] => NAMES.map((name) => conditionOf(shop.get('Autoscaler', `x-${name}`)));
  for (const [at, name] of NAMES.entries()) shop.apply(rival(name, NAMES.at(at - 1)));
  await takeOver(divided);
  expect(refused()).toEqual(NAMES.map(() => 'False/TargetConflict'));
  await allReach(divided, 2);
  for (const name of NAMES) shop.delete('Autoscaler', name);
  await sim.advance(1000);
  await allReach(divided, 7);
});

it('answers about any policy from any observer', async () => {
  const { sim } = await divide((name) => [deployment(name), autoscaler(name, { minReplicas: 2 })]);
  for (const observer of OBSERVERS)
    for (const name of NAMES) {
      const { policy } = await sim.settle(sim.api(observer).getPolicy({ namespace: 'shop', name }));
      expect(policy?.capacity?.current).toBe(2);
    }
});

it('keeps a budget that is made later over the policies of all observers, and through a take-over', async () => {
  const divided = await divide((name) => [deployment(name), autoscaler(name)]);
  const { sim, shop, others } = divided;
  const peak = watchPeak(sim);
  shop.apply(budget('all', { limits: { replicas: 18 }, members: [{}] }));
  await sim.advance(1000);
  await pushAll(divided, 5);
  await allReach(divided, 2, MINUTE);
  for (const observer of others) await observer.stop();
  await sim.advance(MINUTE);
  await allReach(divided, 2);
  expect(peak()).toBe(18);
});

it("takes over KEDA's objects", async () => {
  const keda = { mode: 'manage', lease: 'operator.keda.sh', graceMs: 1000 } as const;
  const triggers = [{ type: 'kubernetes-workload', metadata: { podSelector: 'app=load', value: '1' } }];
  const divided = await divide((name) => [deployment(name), scaledObject({ triggers }, { name })], {
    kedaCrds: true,
    observer: { keda: { ...keda, clusterAuthNamespace: undefined, serviceAccounts: [] } },
    actuator: { keda },
  });
  divided.shop.apply(deployment('load', 1));
  await allReach(divided, 1, MINUTE);
  await takeOver(divided);
  divided.shop.apply(deployment('load', 3));
  await allReach(divided, 3, MINUTE);
});

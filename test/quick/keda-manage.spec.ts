// KEDA's objects under --keda=manage.
import { expect, it } from 'vitest';
import { generatedHpa, KEDA_FINALIZER, scaledJob, scaledObject } from '../keda/index.ts';
import {
  SECOND,
  MINUTE,
  PAUSED,
  RESTORE,
  LOAD,
  UNKNOWN,
  RESTORING,
  isMetadataWrite,
  start,
  moved,
} from './keda.fixture.ts';

async function underKeda(options: Partial<OperatorOptions> = {}, demand = 3) {
  const world = await start('manage');
  const keda = world.startKeda(options);
  world.shop.apply(scaledObject({ triggers: [LOAD], ...RESTORING }));
  world.load(demand);
  await world.sim.until(() => world.hpas() === 1);
  await world.untilReplicas(demand);
  return { ...world, keda };
}

it.each([0, -16_000, 3_600_000])("a restart of KEDA is no hand-over, with KEDA's clock %i ms off", async (skewMs) => {
  const { sim, keda, startKeda, hpaDeletions } = await underKeda({ skewMs }, 0);
  await sim.advance(90 * SECOND);
  await keda.stop();
  await sim.advance(60 * SECOND);
  startKeda({ skewMs });
  await sim.advance(90 * SECOND);
  expect(hpaDeletions()).toBe(0);
});

it('objects are taken over after the grace period, stay so through a restart, and go back when KEDA starts', async () => {
  const { sim, shop, keda, startKeda, hpas, load, untilReplicas, writer, counts } = await underKeda();
  const finalizers = () => shop.get('ScaledObject', 'mailer').metadata.finalizers;
  await keda.stop();
  expect(await sim.until(() => hpas() === 0, 90 * SECOND)).toBeGreaterThan(70 * SECOND);
  expect(finalizers()).toEqual([RESTORE]);
  await sim.advance(5 * SECOND);
  await sim.observer.restart();
  await sim.actuator.restart();
  load(5);
  await untilReplicas(5);
  startKeda();
  await sim.until(() => expect(finalizers()).toEqual([KEDA_FINALIZER]));
  load(8);
  await untilReplicas(8);
  expect([writer(), counts]).toEqual(['keda', [0, 3, 5, 8]]);
});

it('an outage of the API server, which KEDA is slow to come back from, is no hand-over', async () => {
  const { sim, keda, startKeda, hpaDeletions } = await underKeda({}, 0);
  await keda.stop();
  const fault = sim.cluster.inject({ down: true });
  sim.cluster.breakWatches();
  await sim.advance(3 * MINUTE);
  fault.remove();
  await sim.advance(MINUTE);
  startKeda();
  await sim.advance(MINUTE);
  expect(hpaDeletions()).toBe(0);
});

it('a Lease of another name is obeyed when it is named', async () => {
  const { sim, shop, startKeda, hpas, hpaDeletions } = await start('manage', { lease: 'team-a' });
  startKeda({ lease: 'team-a' });
  shop.apply(scaledObject({ triggers: [LOAD] }));
  await sim.advance(3 * MINUTE);
  expect([hpas(), hpaDeletions()]).toEqual([1, 0]);
});

it('a KEDA whose Lease is not known keeps an object that it is seen to work on', async () => {
  const { sim, hpaDeletions } = await underKeda({ lease: 'team-a' });
  await sim.advance(3 * MINUTE);
  expect(hpaDeletions()).toBe(0);
});

it('Tideline stands down when that KEDA brings the HPA and finalizer of an idle object back', async () => {
  const { sim, shop, hpas, hpaDeletions, events } = await underKeda({ lease: 'team-a' }, 0);
  await sim.advance(5 * MINUTE);
  expect([hpas(), hpaDeletions()]).toEqual([1, 1]);
  expect(shop.get('ScaledObject', 'mailer').metadata.finalizers).toEqual([KEDA_FINALIZER]);
  expect(events()).toContain('--keda-lease');
});

it('a labelled object is scaled all the while that KEDA is stopped, and then released', async () => {
  const { sim, shop, keda, load, untilReplicas, label, annotationsOf } = await moved('manage');
  await keda.stop();
  for (const count of [6, 7, 8, 10, 12, 14, 16, 20, 24, 30]) {
    load(count);
    expect(await untilReplicas(count)).toBeLessThan(5 * SECOND);
    await sim.advance(10 * SECOND);
  }
  expect(shop.get('ScaledObject', 'mailer').metadata.finalizers ?? []).toEqual([]);
  label(null);
  await sim.until(() => annotationsOf()[PAUSED] === undefined);
  load(40);
  await untilReplicas(40);
});

it('an adopted HPA that comes back from Git is deleted once, and then named as a rival', async () => {
  const { sim, shop, hpas, hpaDeletions, ready } = await start('manage');
  const { apiVersion, kind, spec } = generatedHpa({ name: 'mailer' }) as Record<string, unknown>;
  const annotations = { 'scaledobject.keda.sh/transfer-hpa-ownership': 'true' };
  shop.apply({ apiVersion, kind, metadata: { name: 'own' }, spec });
  shop.apply(
    scaledObject({ triggers: [LOAD], advanced: { horizontalPodAutoscalerConfig: { name: 'own' } } }, { annotations }),
  );
  await sim.until(() => hpas() === 0, 2 * MINUTE);
  shop.apply({ apiVersion, kind, metadata: { name: 'own' }, spec });
  await sim.advance(10 * MINUTE);
  expect(hpaDeletions()).toBe(1);
  expect(ready()).toMatchObject({
    status: 'False',
    message: expect.stringContaining('HorizontalPodAutoscaler "own"'),
  });
});

it('an object whose writes a webhook refuses keeps its HPA', async () => {
  const { sim, keda, hpas, events } = await underKeda();
  sim.cluster.inject({
    match: isMetadataWrite,
    status: 403,
    message: 'denied by the webhook',
  });
  await keda.stop();
  await sim.advance(2 * MINUTE);
  expect(hpas()).toBe(1);
  expect(events()).toContain('denied by the webhook');
});

it('a broken trigger is one failing signal: the others raise the count, and nothing shrinks', async () => {
  const { sim, shop, load, untilReplicas, ready, jobs } = await start('manage');
  const broken = { type: 'redis', metadata: { listName: 'mail' }, authenticationRef: { name: 'gone' } };
  shop.apply(scaledObject({ triggers: [LOAD, broken], cooldownPeriod: 1 }));
  shop.apply(scaledJob({ triggers: [UNKNOWN, LOAD] }));
  load(6);
  await untilReplicas(6);
  await sim.until(() => jobs().length === 6);
  await sim.until(() =>
    expect(ready()).toMatchObject({
      reason: 'PartialTriggerError',
      message: expect.stringContaining('"gone" does not exist'),
    }),
  );
  load(0);
  await sim.advance(10 * MINUTE);
  expect(shop.replicas('mailer')).toBe(6);
});

it('the bounds and the fallback work with every trigger broken', async () => {
  const { sim, shop, untilReplicas } = await start('manage');
  shop.apply(
    scaledObject({ triggers: [UNKNOWN], minReplicaCount: 2, fallback: { failureThreshold: 30, replicas: 4 } }),
  );
  await untilReplicas(2);
  await sim.advance(30 * SECOND);
  await untilReplicas(4);
});

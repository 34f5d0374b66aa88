// KEDA's objects under --keda=beside.
import { expect, it } from 'vitest';
import { KEDA_FINALIZER, scaledJob, scaledObject } from '../keda/index.ts';
import {
  SECOND,
  MINUTE,
  PAUSED,
  LOAD,
  UNKNOWN,
  UNREADABLE,
  RESTORING,
  isMetadataWrite,
  start,
  moved,
} from './keda.fixture.ts';

it('an object without the label is only shadowed', async () => {
  const { sim, shop, startKeda, load, untilReplicas } = await start('beside');
  startKeda();
  shop.apply(scaledObject({ triggers: [LOAD] }));
  shop.apply(scaledJob({ triggers: [LOAD, UNKNOWN] }));
  load(4);
  await untilReplicas(4);
  await sim.advance(10 * SECOND);
  expect(sim.cluster.writes({ client: 'actuator' })).toEqual([]);
  const { policy } = await sim.settle(sim.api().getPolicy({ namespace: 'shop', name: 'mailer' }));
  expect(policy!.shadow).toMatchObject({ kedaCount: 4, tidelineCount: 4 });
});

it('an object moves and comes back with no dip, although demand is gone both times', async () => {
  const { sim, shop, startKeda, load, label, untilReplicas, counts, hpas, writer, events, annotationsOf } =
    await start('beside');
  startKeda();
  shop.apply(scaledObject({ triggers: [LOAD], cooldownPeriod: 60, ...RESTORING }));
  load(3);
  await untilReplicas(3);
  load(0);
  await sim.advance(30 * SECOND);
  label('true', 'ScaledObject', 'mailer');
  await sim.advance(50 * SECOND);
  expect([hpas(), shop.get('ScaledObject', 'mailer').metadata.finalizers]).toEqual([0, [KEDA_FINALIZER]]);
  label(null, 'ScaledObject', 'mailer');
  await sim.advance(50 * SECOND);
  expect([hpas(), annotationsOf()[PAUSED], counts]).toEqual([1, undefined, [0, 3]]);
  load(6);
  await untilReplicas(6);
  expect(writer()).toBe('keda');
  expect(events()).toMatch(/GaveBack: .*label/);
  expect(events().match(/TookOver/g)).toHaveLength(1);
});

it("the object's own label beats its namespace's", async () => {
  const { sim, label, hpas } = await moved();
  label('false', 'ScaledObject', 'mailer');
  await sim.until(() => hpas() === 1, 10 * SECOND);
});

it.each([
  ['cannot be translated', UNKNOWN, 'liiklus'],
  ['has a trigger that cannot be read', UNREADABLE, 's1-cpu'],
])('an object that %s stays with KEDA, and only an Event says why', async (_case, trigger, why) => {
  const { sim, shop, startKeda, load, label, untilReplicas, events } = await start('beside');
  startKeda();
  shop.apply(scaledObject({ triggers: [LOAD, trigger] }));
  load(2);
  await untilReplicas(2);
  await sim.advance(MINUTE);
  label('true');
  await sim.advance(MINUTE);
  expect(events()).toMatch(new RegExp(`StaysWithKeda: .*${why}`));
  expect(new Set(sim.cluster.writes({ client: 'actuator' }).map(({ resource }) => resource))).toEqual(
    new Set(['events']),
  );
});

it.each([[UNKNOWN], [UNREADABLE]])(
  'adding the trigger %j gives the object back, and undoing that takes it again',
  async (trigger) => {
    const { sim, shop, hpas, events, counts } = await moved();
    shop.patch('ScaledObject', 'mailer', { spec: { triggers: [LOAD, trigger] } });
    await sim.until(() => hpas() === 1, 10 * SECOND);
    await sim.until(() => expect(events()).toMatch(new RegExp(`GaveBack: .*${trigger.type}`)));
    shop.patch('ScaledObject', 'mailer', { spec: { triggers: [LOAD] } });
    await sim.until(() => hpas() === 0, 10 * SECOND);
    expect(counts).toEqual([0, 3, 5]);
  },
);

it('a source that fails after the move gives nothing back, even with an edit of the bounds', async () => {
  const { sim, shop, ready, hpas } = await moved();
  sim.cluster.inject({ match: { client: 'observer', resource: 'pods' }, status: 403 });
  sim.cluster.breakWatches({ client: 'observer', resource: 'pods' });
  await sim.until(() => ready().status === 'False', MINUTE);
  shop.patch('ScaledObject', 'mailer', { spec: { maxReplicaCount: 50 } });
  await sim.advance(20 * SECOND);
  expect([hpas(), ready().status]).toEqual([0, 'False']);
});

it("a user's own pause pauses both, and is left as it is", async () => {
  const { sim, shop, annotate, annotationsOf, load, label, untilReplicas, writer } = await moved();
  annotate({ [`${PAUSED}-replicas`]: '2' });
  await untilReplicas(2);
  annotate({ [`${PAUSED}-replicas`]: null });
  await untilReplicas(5);
  expect(writer()).toBe('actuator');

  annotate({ [PAUSED]: 'true' });
  await sim.advance(SECOND);
  load(9);
  await sim.advance(30 * SECOND);
  label(null);
  await sim.advance(30 * SECOND);
  expect([shop.replicas('mailer'), annotationsOf()[PAUSED]]).toEqual([5, 'true']);
  label('true');
  annotate({ [PAUSED]: null });
  await untilReplicas(9);
  expect(annotationsOf()[PAUSED]).toBe('tideline');
});

it('restarts of KEDA and of Tideline change nothing, and the two do not fight over status', async () => {
  const { sim, shop, keda, startKeda, load, untilReplicas, counts, ready } = await moved();
  await keda.stop();
  load(7);
  await untilReplicas(7);
  await sim.advance(2 * MINUTE);
  startKeda();
  await sim.observer.restart();
  await sim.actuator.restart();
  await sim.advance(MINUTE);
  const writes = () => sim.cluster.writes({ namespace: 'shop' }).length;
  const before = writes();
  await sim.advance(2 * MINUTE);
  expect([writes(), counts, ready().status]).toEqual([before, [0, 3, 5, 7], 'True']);
  expect(shop.get('ScaledObject', 'mailer').status.conditions).toContainEqual(
    expect.objectContaining({ type: 'Paused', status: 'True' }),
  );
});

it('an object that a webhook keeps from going back is still scaled, and goes back once it may', async () => {
  const { sim, label, load, untilReplicas, writer, events, hpas } = await moved();
  const fault = sim.cluster.inject({
    match: isMetadataWrite,
    status: 403,
    message: 'admission webhook "keda" denied it',
  });
  label(null);
  await sim.until(() => expect(events()).toMatch(/HandoverFailed: cannot give it back: .*denied it/));
  load(9);
  await untilReplicas(9);
  expect(writer()).toBe('actuator');
  fault.remove();
  await sim.until(() => hpas() === 1, MINUTE);
});

it('a status that is still on its way when the object goes back is dropped, and the Event is not', async () => {
  const { sim, label, load, untilReplicas, events } = await moved();
  await sim.advance(5 * SECOND);
  sim.network.inject({ match: ({ method }) => method.startsWith('Report'), delayMs: 2000, times: 1 });
  load(8);
  await untilReplicas(8);
  label(null);
  await sim.until(() => expect(events()).toContain('GaveBack'), 20 * SECOND);
});

it('an object that loses its label while KEDA restarts is scaled until KEDA is back', async () => {
  const { sim, keda, startKeda, label, load, untilReplicas, hpas } = await moved();
  await keda.stop();
  await sim.advance(20 * SECOND);
  label(null);
  load(8);
  await untilReplicas(8);
  startKeda();
  await sim.until(() => hpas() === 1, 10 * SECOND);
});

it('an object moves while KEDA is down', async () => {
  const { sim, shop, startKeda, load, label, untilReplicas, hpas } = await start('beside');
  const keda = startKeda();
  shop.apply(scaledObject({ triggers: [LOAD] }));
  await sim.until(() => hpas() === 1);
  await keda.stop();
  await sim.advance(20 * SECOND);
  label('true');
  load(4);
  await untilReplicas(4);
  expect(hpas()).toBe(0);
});

it('a tool that keeps removing the annotation is not fought at full speed', async () => {
  const { sim, annotate, annotationsOf, events } = await moved();
  let removals = 0;
  for (let second = 0; second < 240; second += 5) {
    if (annotationsOf()[PAUSED] === 'tideline') removals++;
    annotate({ [PAUSED]: 'false' });
    await sim.advance(5 * SECOND);
  }
  expect(removals).toBe(3);
  expect(events()).toContain('GitOps');
});

it('no Job is lost or doubled on the way there and back, even after an edit', async () => {
  const { sim, shop, startKeda, load, label, jobs, annotationsOf } = await start('beside');
  startKeda();
  shop.apply(scaledJob({ triggers: [LOAD] }));
  load(2);
  await sim.until(() => jobs().length === 2);
  label('true');
  await sim.advance(15 * SECOND);
  load(4);
  await sim.until(() => jobs().length === 4);
  const made = jobs();
  shop.patch('ScaledJob', 'encoder', { spec: { maxReplicaCount: 50 } });
  label(null);
  await sim.advance(30 * SECOND);
  expect([annotationsOf('ScaledJob')[PAUSED], jobs()]).toEqual([undefined, made]);
  expect(sim.cluster.writes({ verb: 'create', resource: 'jobs' }).map(({ client }) => client)).toEqual([
    'keda',
    'keda',
    'actuator',
    'actuator',
  ]);
});

it("the Jobs outlive an edit, also when a user's pause and its end hand the object to KEDA", async () => {
  const { sim, shop, startKeda, load, label, jobs, annotate } = await start('beside');
  startKeda();
  shop.apply(scaledJob({ triggers: [LOAD] }));
  label('true');
  await sim.advance(15 * SECOND);
  load(2);
  await sim.until(() => jobs().length === 2);
  const made = jobs();
  shop.patch('ScaledJob', 'encoder', { spec: { maxReplicaCount: 50 } });
  await sim.advance(10 * SECOND);
  label(null);
  annotate({ [PAUSED]: null }, 'ScaledJob');
  await sim.advance(30 * SECOND);
  expect(jobs()).toEqual(made);
});

import { autoscalerKind } from '@tideline/api/autoscaler';
import { describe, expect, it } from 'vitest';
import { autoscaler, conditionOf, deployment, jobScaler, nodePool, startSimulation, worker } from './index.ts';
import { OWN_DECIDER, serveDecider, type SimulationOptions } from './index.ts';

const HOUR = 3_600_000;
const SCALES = { subresource: 'scale' };
const STATUSES = { resource: 'autoscalers', subresource: 'status' };

async function start(spec: object = {}, options: SimulationOptions = {}, replicas = 0) {
  const sim = await startSimulation({ pods: false, observer: { deciders: OWN_DECIDER }, ...options });
  const shop = sim.tenant('shop');
  shop.apply(deployment('web', replicas));
  shop.apply(autoscaler('web', spec));
  const policy = () => shop.get('Autoscaler', 'web');
  const reaches = (count: number, withinMs?: number) =>
    sim.until(() => expect(shop.replicas('web')).toBe(count), withinMs);
  const becomes = (ready: string, withinMs?: number) =>
    sim.until(() => expect(conditionOf(policy())).toBe(ready), withinMs);
  return { sim, shop, policy, reaches, becomes };
}

describe('a decision that is overtaken', () => {
  it('is not carried out once its policy is deleted', async () => {
    const { sim, shop } = await start({}, { start: false });
    shop.patch('Autoscaler', 'web', { spec: { minReplicas: 3 } });
    const slow = sim.network.inject({ match: { to: 'decider' }, delayMs: 2000 });
    for (const service of [sim.decider, sim.actuator, sim.observer]) await service.restart();
    await sim.until(() => slow.hits > 0);
    shop.delete('Autoscaler', 'web');
    await sim.advance(5000);
    expect(sim.network.calls.filter(({ to }) => to === 'actuator')).toEqual([]);
  });

  it('gives way to one under the edited spec', async () => {
    const { sim, shop, becomes } = await start();
    await becomes('False/NoData');
    sim.network.inject({ match: { to: 'decider' }, delayMs: 1000 });
    shop.patch('Autoscaler', 'web', { spec: { minReplicas: 15 } });
    await sim.advance(500);
    shop.patch('Autoscaler', 'web', { spec: { minReplicas: 5 } });
    await sim.advance(5000);
    expect(sim.cluster.writes(SCALES).map(({ body }) => body!.spec.replicas)).toEqual([5]);
  });
});

describe('an outage', () => {
  it('is written once, although its error quotes another time at each try', async () => {
    const { sim, becomes } = await start({ decider: 'own' });
    let tries = 0;
    await serveDecider(sim, () => ({
      kind: { case: 'failure', value: { code: 'Slow', message: `after 5.${++tries}s` } },
    }));
    await becomes('False/DeciderFailed');
    const before = sim.cluster.writes(STATUSES).length;
    await sim.advance(30_000);
    expect([tries > 10, sim.cluster.writes(STATUSES).length]).toEqual([true, before]);
  });

  it('is retried with back-off however often the value changes, but an edit does not wait', async () => {
    const { sim, shop, reaches } = await start();
    const refusals = sim.cluster.inject({ match: SCALES, status: 500 });
    for (let value = 1; value <= 100; value++) {
      await shop.push('web', value);
      await sim.advance(100);
    }
    expect(refusals.hits).toBeLessThan(20);
    refusals.remove();
    shop.patch('Autoscaler', 'web', { spec: { maxReplicas: 4 } });
    await reaches(4, 50);
  });

  it.each(['horizontalpodautoscalers', 'reservations', 'deployments'])(
    'of the watch of %s is named',
    async (resource) => {
      const { sim, shop, policy, reaches, becomes } = await start({ cooldown: '1s' });
      await shop.push('web', 3);
      await reaches(3);
      const refusal = sim.cluster.inject({
        match: (call) => call.resource === resource && call.client === 'observer',
        status: 403,
      });
      sim.cluster.breakWatches({ resource, client: 'observer' }, 'hangUp');
      await sim.advance(1000);
      await shop.push('web', 0);
      await becomes('False/WatchFailed', 10_000);
      expect([shop.replicas('web'), JSON.stringify(policy().status)]).toEqual([3, expect.stringContaining(resource)]);
      refusal.remove();
      await reaches(0, 10_000);
      await becomes('True/Scaling');
    },
  );

  it.each(['deployments', 'horizontalpodautoscalers', 'jobs'])(
    'of the first list of %s is waited out if the server is only slow, and named if it lasts',
    async (resource) => {
      const { sim, shop, policy, becomes } = await start();
      shop.apply(jobScaler('batch'));
      await Promise.all([shop.push('web', 3), shop.push('batch', 0)]);
      await becomes('True/Scaling');
      await sim.advance(2000);
      const reasons = () => [policy(), shop.get('JobScaler', 'batch')].map((one) => conditionOf(one));
      const before = reasons();
      const slow = sim.cluster.inject({ match: { resource, client: 'observer', verb: 'list' }, hang: true });
      await sim.observer.restart();
      await sim.advance(100_000);
      expect(reasons()[resource === 'jobs' ? 1 : 0]).toBe(before[resource === 'jobs' ? 1 : 0]);
      await sim.until(() => expect(reasons().join()).toMatch(/False\/\w+Unreadable/), 25_000);
      slow.remove();
      await sim.until(() => expect(reasons().join()).not.toMatch(/Unreadable/), 65_000);
    },
  );

  it('of the whole API server is followed by no write', async () => {
    const { sim, shop, becomes } = await start();
    await shop.push('web', 3);
    await becomes('True/Scaling');
    await sim.advance(2000);
    const before = sim.cluster.writes(STATUSES).length;
    const outage = sim.cluster.inject({ match: () => true, down: true });
    sim.cluster.breakWatches(() => true, 'hangUp');
    await sim.advance(25_000);
    outage.remove();
    await sim.advance(15_000);
    expect(sim.cluster.writes(STATUSES)).toHaveLength(before);
  });
});

describe('a crash just after a scale-up', () => {
  it('loses neither the original count nor the cooldown', async () => {
    const { sim, shop, policy, reaches } = await start({ cooldown: '30s', restoreOnDelete: true }, { start: false }, 2);
    shop.patch('Autoscaler', 'web', { spec: { signals: [{ name: 'up', formula: '8.0' }] } });
    sim.cluster.onChange(() => {
      if (shop.find('Deployment', 'web')?.spec.replicas === 8 && !policy().status?.lastScaleTime) sim.observer.kill();
    });
    sim.cluster.inject({ match: SCALES, delayMs: 500, times: 1 });
    for (const service of [sim.decider, sim.actuator, sim.observer]) await service.restart();
    await reaches(8);
    shop.patch('Autoscaler', 'web', { spec: { signals: [{ name: 'up', formula: '0.0' }] } });
    expect(policy().status.originalReplicas).toBe(2);
    shop.patch('Autoscaler', 'web/status', { status: { lastScaleTime: new Date(0).toISOString() } });
    await sim.observer.restart();
    expect(await reaches(0)).toBeGreaterThan(29_000);
    shop.delete('Autoscaler', 'web');
    await reaches(2);
  });
});

it('recalls nothing of a target that the spec no longer names', async () => {
  const { sim, shop, policy, becomes } = await start();
  await becomes('False/NoData');
  sim.observer.kill();
  shop.apply(deployment('other', 8));
  shop.patch('Autoscaler', 'web', { spec: { targetRef: { name: 'other' } } });
  await sim.observer.restart();
  await sim.until(() => expect(policy().status).toMatchObject({ target: 'Deployment/other', originalReplicas: 8 }));
});

it('restores nothing on deletion when the target has another writer', async () => {
  const { sim, shop, reaches, becomes } = await start({ restoreOnDelete: true });
  await shop.push('web', 4);
  await reaches(4);
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const metadata = { name: 'web' };
  shop.apply({ apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', metadata, spec: { scaleTargetRef } });
  await becomes('False/TargetConflict');
  shop.delete('Autoscaler', 'web');
  await sim.until(() => !shop.find('Autoscaler', 'web'));
  expect(shop.replicas('web')).toBe(4);
});

describe('the bounds', () => {
  it('hold for every kind while the decider is down', async () => {
    const sim = await startSimulation();
    const shop = sim.tenant('shop');
    sim.decider.kill();
    shop.apply(jobScaler('warm', { minJobs: 2 }));
    shop.apply(worker('thumbs', { replicas: 3 }));
    for (const object of nodePool('spare', { minNodes: 2 })) sim.cluster.create(object);
    const counts = () => [
      shop.list('Job').length,
      shop.find('StatefulSet', 'thumbs')?.spec.replicas,
      sim.tenant().replicas('spare', 'MachineDeployment'),
    ];
    await sim.until(() => expect(counts()).toEqual([2, 3, 2]), 10_000);
    shop.patch('Worker', 'thumbs', { spec: { replicas: 1 } });
    await sim.advance(30_000);
    expect([counts(), conditionOf(shop.get('JobScaler', 'warm'))]).toEqual([[2, 1, 2], 'False/DeciderUnavailable']);
  });

  it('hold for a policy whose schedule cannot be read, which is named', async () => {
    const schedules = [{ maxReplicas: 20, timeZone: 'Mars/Olympus', cron: { start: '0 8 * * *', end: '0 9 * * *' } }];
    const { policy, reaches, becomes } = await start({ maxReplicas: 10, schedules }, {}, 50);
    await reaches(20);
    await becomes('False/InvalidPolicy');
    expect(policy().status.conditions[0].message).toMatch(/^spec\.schedules\[0\]\.timeZone: /);
  });
});

describe('another decider', () => {
  const always = (replicas: number) => () => ({ kind: { case: 'replicas' as const, value: { replicas } } });

  it('may not shrink on a signal that has no value, but may once it has one', async () => {
    const { sim, shop, reaches, becomes } = await start({ decider: 'own' }, {}, 6);
    await serveDecider(sim, always(1));
    await becomes('False/InvalidDecision');
    expect(shop.replicas('web')).toBe(6);
    await shop.push('web', 9);
    await reaches(1, 1000);
  });

  it('may not leave a JobScaler below its minimum', async () => {
    const { sim, shop } = await start();
    await serveDecider(sim, () => ({ kind: { case: 'jobs', value: { create: 0 } } }));
    shop.apply(jobScaler('warm', { minJobs: 2, decider: 'own' }));
    await sim.until(() => expect(shop.list('Job')).toHaveLength(2), 10_000);
  });

  it('cannot make a status that is too large to store', async () => {
    const { sim, policy } = await start({ decider: 'own' });
    const endless = '\u{1f30a}'.repeat(100_000);
    const summary = { reason: endless, signals: [], active: { holds: true, reason: endless, message: endless } };
    await serveDecider(sim, () => ({
      reasons: [{ code: endless, message: endless, signal: endless, values: {} }],
      kind: { case: 'replicas', value: { replicas: 0, summary, state: { checkpoint: { opaque: endless + endless } } } },
    }));
    await sim.until(() => expect(conditionOf(policy(), 'Active')).toMatch(/^True/));
    const text = JSON.stringify(autoscalerKind.status!.parse(policy().status));
    expect([text.length < 12_000, /\\ud83c/.test(text)]).toEqual([true, false]);
  });
});

describe.each([HOUR, -HOUR])('a step of the wall clock by %i ms', (byMs) => {
  it.each(['observer', 'every service'])('in %s neither ends a window nor prolongs a delay', async (where) => {
    const { sim, shop, reaches } = await start({
      minReplicas: 1,
      scaleDown: { window: '20s' },
      scaleUp: { delay: '2s' },
    });
    await shop.push('web', 4);
    await reaches(4);
    await shop.push('web', 2);
    for (const service of where === 'observer' ? [sim.observer] : [sim.observer, sim.decider, sim.actuator])
      service.clock.step(byMs);
    expect(Math.round((await reaches(2)) / 2000)).toBe(10);
    sim.observer.clock.step(byMs);
    await shop.push('web', 9);
    expect(await reaches(9)).toBeLessThan(2500);
  });
});

it('starts the cooldown afresh from a checkpoint that lies in the future', async () => {
  const { sim, shop, policy, reaches } = await start({ cooldown: '10s' });
  sim.observer.clock.step(HOUR);
  await shop.push('web', 2);
  await reaches(2);
  await shop.push('web', 0);
  await sim.until(() => expect(conditionOf(policy(), 'Active')).toBe('False/Cooldown'));
  await sim.observer.restart();
  await shop.push('web', 0);
  await reaches(0, 15_000);
});

it('goes on making Jobs after etcd is restored, each under a new name', async () => {
  const sim = await startSimulation({ pods: false });
  const shop = sim.tenant('shop');
  shop.apply(jobScaler('mail'));
  const reach = async (jobs: number) => {
    await shop.push('mail', jobs);
    await sim.until(() => expect(shop.list('Job')).toHaveLength(jobs), 40_000);
  };
  await reach(1);
  const snapshot = sim.cluster.snapshot();
  await reach(2);
  await reach(3);
  sim.cluster.restore(snapshot);
  await reach(4);
  await sim.advance(30_000);
  const names = sim.cluster.writes({ resource: 'jobs', verb: 'create' }).map(({ body }) => body!.metadata.name);
  expect([shop.list('Job').length, new Set(names).size, shop.get('JobScaler', 'mail').status.unfinishedJobs]).toEqual([
    4,
    names.length,
    4,
  ]);
});

describe('a second writer of the status', () => {
  it('is named if it is an installation, which stands by quietly and takes over when the first has gone', async () => {
    const { sim, shop, policy, reaches, becomes } = await start();
    await shop.push('web', 2);
    await becomes('True/Scaling');
    const other = { leaseNamespace: 'other' };
    await sim.addActuator('actuator-2', other).restart();
    await sim.addObserver('observer-2', { ...other, actuator: { address: 'actuator-2:7400' } }).restart();
    await shop.push('web', 7, 'observer-2');
    await becomes('False/SecondInstallation', 3000);
    expect(policy().status.conditions[0].message).toMatch(/"tideline-system" and "other"/);
    const before = sim.cluster.writes(STATUSES).length;
    await sim.advance(50_000);
    expect([shop.replicas('web'), sim.cluster.writes(STATUSES).length]).toEqual([2, before]);
    await sim.advance(20_000);
    expect([shop.replicas('web'), conditionOf(policy())]).toEqual([2, 'False/SecondInstallation']);
    sim.observer.kill();
    await reaches(7, 70_000);
    await becomes('True/Scaling');
  });

  it('is forgotten once the installation that stood by has gone', async () => {
    const { sim, shop, becomes } = await start();
    await shop.push('web', 2);
    await becomes('True/Scaling');
    const other = { leaseNamespace: 'other' };
    await sim.addActuator('actuator-2', other).restart();
    const second = sim.addObserver('observer-2', { ...other, actuator: { address: 'actuator-2:7400' } });
    await second.restart();
    await becomes('False/SecondInstallation', 3000);
    second.kill();
    await becomes('True/Scaling', 155_000);
  });

  it('is otherwise put right at once, but ever more slowly if it goes on', async () => {
    const { sim, shop, policy, becomes } = await start();
    await shop.push('web', 2);
    await becomes('True/Scaling');
    const before = sim.cluster.writes(STATUSES).length;
    for (let round = 0; round < 60; round++) {
      await sim.advance(500);
      shop.patch('Autoscaler', 'web/status', { status: { desiredReplicas: 99, installation: null } });
    }
    expect(sim.cluster.writes(STATUSES).length - before).toBeLessThan(8);
    expect(shop.list('Event').map(({ reason }) => reason)).toContain('StatusOverwritten');
    await becomes('True/Scaling', 120_000);
    expect(policy().status.desiredReplicas).toBe(2);
  });
});

it('merges and limits the Events of a source that flaps, and loses no count', async () => {
  const { sim, shop, becomes } = await start();
  await becomes('False/NoData');
  for (let flap = 0; flap < 30; flap++) {
    await sim.settle(sim.api().pushValues({ values: [{ namespace: 'shop', name: 'web', value: 0, lifetimeMs: 500 }] }));
    await sim.advance(1000);
  }
  expect(sim.cluster.writes({ resource: 'events' }).length).toBeLessThanOrEqual(10);
  expect(sim.cluster.writes(STATUSES).length).toBeLessThan(20);
  await sim.advance(35_000);
  expect(Object.fromEntries(shop.list('Event').map(({ reason, count }) => [reason, count]))).toEqual({
    NoData: 31,
    Recovered: 30,
  });
  expect(shop.list('Event')).toHaveLength(2);
});

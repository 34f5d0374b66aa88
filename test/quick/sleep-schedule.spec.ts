import { readFileSync } from 'node:fs';
import { toSleepPolicy } from '@tideline/api/sleep-schedule';
import { sleepEndOf } from '@tideline/scaling/sleep';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { repoPath } from '../stack/repository.ts';
import { autoscaler, conditionOf, deployment, startSimulation, worker, type Simulation, type Tenant } from './index.ts';

const MINUTE = 60_000;
const PREVIEW = { env: 'preview' };

function preview(manifest: object, more: object = {}): object {
  const { metadata } = manifest as { metadata: object };
  return { ...manifest, metadata: { ...metadata, labels: PREVIEW, ...more } };
}

const cronJob = (name: string, suspend: boolean) =>
  preview({ apiVersion: 'batch/v1', kind: 'CronJob', metadata: { name }, spec: { schedule: '@hourly', suspend } });

/** Open between two times, in minutes from now. */
function schedule(
  sim: Simulation,
  from: number,
  to: number,
  { name = 'nights', ...spec }: Record<string, unknown> = {},
) {
  const [start, end] = [from, to].map((minutes) => new Date(sim.clock.now() + minutes * MINUTE).toISOString());
  const given = { selector: { matchLabels: PREVIEW }, schedules: [{ dates: { start, end } }], ...spec };
  return { apiVersion: 'tideline.dev/v1alpha1', kind: 'SleepSchedule', metadata: { name }, spec: given };
}

/** A plain Deployment at 3, a StatefulSet at 2, a Worker at 4, and a Deployment whose Autoscaler has it at 5. */
async function setUp(options: Parameters<typeof startSimulation>[0] = {}) {
  const sim = await startSimulation(options);
  const shop = sim.tenant('shop');
  for (const manifest of [
    deployment('web', 3),
    { ...deployment('db', 2), kind: 'StatefulSet' },
    worker('pack', { replicas: 4 }),
    deployment('api', 5),
  ])
    shop.apply(preview(manifest));
  shop.apply(autoscaler('api', { minReplicas: 1 }));
  await sim.advance(2000);
  return { sim, shop };
}

const counts = (shop: Tenant) => [
  shop.replicas('web'),
  shop.replicas('db', 'StatefulSet'),
  shop.replicas('pack', 'Worker'),
  shop.replicas('api'),
];
const [AWAKE, ASLEEP] = [
  [3, 2, 4, 5],
  [0, 0, 0, 0],
];
const reach = (sim: Simulation, shop: Tenant, wanted: number[], withinMs?: number) =>
  sim.until(() => expect(counts(shop)).toEqual(wanted), withinMs);
const statusOf = (shop: Tenant, name = 'nights') => shop.get('SleepSchedule', name).status;

it('puts each kind to sleep on time, writes nothing meanwhile, and gives each its own count back', async () => {
  const { sim, shop } = await setUp();
  for (const manifest of [cronJob('report', false), cronJob('retired', true), deployment('other', 2)])
    shop.apply(manifest);
  sim.tenant('next-door').apply(preview(deployment('web', 1)));
  shop.apply(schedule(sim, 1, 4));
  expect(await reach(sim, shop, ASLEEP, 2 * MINUTE)).toSatisfy((ms: number) => ms >= MINUTE && ms < 1.1 * MINUTE);
  await sim.advance(30_000);
  const suspended = () => ['report', 'retired'].map((name) => shop.get('CronJob', name).spec.suspend);
  expect([suspended(), shop.replicas('other'), sim.tenant('next-door').replicas('web')]).toEqual([[true, true], 2, 1]);
  expect(shop.replicas('pack', 'StatefulSet')).toBe(0);
  expect(statusOf(shop)).toMatchObject({ phase: 'Asleep', selectedWorkloads: 6, awakeWorkloads: 0 });
  expect(shop.get('Autoscaler', 'api').status.lastDecision.reason).toBe('Asleep');

  const versions = () =>
    [shop.get('SleepSchedule', 'nights'), shop.get('Autoscaler', 'api'), shop.get('Deployment', 'web')].map(
      ({ metadata }) => metadata.resourceVersion,
    );
  const before = versions();
  await sim.advance(2 * MINUTE);
  expect(versions()).toEqual(before);

  expect(await reach(sim, shop, AWAKE)).toBeLessThan(33_000);
  await sim.advance(5000);
  expect([suspended(), shop.get('Deployment', 'web').metadata.annotations ?? {}]).toEqual([[false, true], {}]);
  expect([statusOf(shop).phase, conditionOf(shop.get('SleepSchedule', 'nights'))]).toEqual(['Awake', 'True/Scheduled']);
  const events = shop.list('Event').filter(({ involvedObject }) => involvedObject.kind === 'SleepSchedule');
  expect(events.map(({ reason }) => reason).sort()).toEqual(['FellAsleep', 'WokeUp']);

  await shop.push('api', 2);
  expect(await reach(sim, shop, [3, 2, 4, 2], 20 * MINUTE)).toBeGreaterThan(4 * MINUTE);
});

it('the example joins its nights and its weekend into one sleep', async () => {
  const { sim, shop } = await setUp({ pods: false });
  const example = parse(readFileSync(repoPath('examples/sleeping-previews.yaml'), 'utf8')) as object;
  shop.apply({ ...example, spec: { ...example.spec, awakeUntil: '2100-01-01T18:00:00Z' } });
  await sim.until(() =>
    expect(statusOf(shop, 'previews')).toMatchObject({ phase: 'KeptAwake', until: '2100-01-01T19:00:00.000Z' }),
  );
  const friday = Date.parse('2100-01-01T19:00:00Z');
  expect(sleepEndOf(toSleepPolicy({ ...example, metadata: { name: 'previews' } }), friday)).toBe(
    Date.parse('2100-01-04T06:00:00Z'),
  );
});

it('sleeps through a long holiday in one piece, however many nights lie within it', () => {
  const night = { cron: { start: '0 20 * * *', end: '0 7 * * *' } };
  const holiday = { dates: { start: '2100-08-01T00:00:00Z', end: '2100-09-01T00:00:00Z' } };
  const policy = toSleepPolicy({ metadata: { name: 'previews' }, spec: { schedules: [night, holiday] } });
  for (const now of ['2100-07-31T21:00:00Z', '2100-08-15T12:00:00Z'])
    expect(sleepEndOf(policy, Date.parse(now))).toBe(Date.parse('2100-09-01T07:00:00Z'));
});

it('loses no count to lost replies, refusals, restarts or a second observer', async () => {
  const { sim, shop } = await setUp();
  const second = sim.addObserver('second');
  await second.restart();
  const lost = sim.cluster.inject({ match: { verb: 'patch', resource: 'deployments' }, loseReply: true, times: 2 });
  const refused = sim.cluster.inject({
    match: { verb: 'patch', resource: 'statefulsets', namespace: 'shop', name: 'db' },
    status: 500,
    times: 2,
  });
  shop.apply(schedule(sim, 0, 5));
  await reach(sim, shop, ASLEEP, 2 * MINUTE);
  expect([lost.hits, refused.hits]).toEqual([2, 2]);
  for (const service of [sim.observer, sim.actuator, second]) await service.restart();
  await sim.advance(MINUTE);
  expect(counts(shop)).toEqual(ASLEEP);

  for (const service of [sim.observer, second]) service.kill();
  await sim.advance(5 * MINUTE);
  await sim.observer.restart();
  await reach(sim, shop, AWAKE);
});

it('stays awake until a given time, and wakes everything when it is deleted', async () => {
  const { sim, shop } = await setUp();
  shop.apply(schedule(sim, 0, 600));
  await reach(sim, shop, ASLEEP);
  shop.patch('SleepSchedule', 'nights', { spec: { awakeUntil: new Date(sim.clock.now() + MINUTE).toISOString() } });
  await reach(sim, shop, AWAKE, 5000);
  expect(await reach(sim, shop, ASLEEP, 2 * MINUTE)).toBeGreaterThan(50_000);
  shop.delete('SleepSchedule', 'nights');
  await reach(sim, shop, AWAKE, 5000);
  await sim.until(() => shop.list('SleepSchedule').length === 0);
});

it('follows labels and policies that change during the sleep, and fights nobody', async () => {
  const { sim, shop } = await setUp();
  const owner = { apiVersion: 'example.com/v1', kind: 'Database', name: 'pg', uid: 'pg', controller: true };
  shop.apply(schedule(sim, 0, 3));
  await reach(sim, shop, ASLEEP);
  shop.patch('Deployment', 'web', { spec: { replicas: 1 } });
  shop.patch('StatefulSet', 'db', { metadata: { labels: { env: 'live' } } });
  shop.delete('Autoscaler', 'api');
  shop.apply(preview(deployment('late', 6)));
  await sim.advance(20_000);
  expect([...counts(shop), shop.replicas('late')]).toEqual([1, 2, 0, 0, 0]);
  expect(conditionOf(shop.get('SleepSchedule', 'nights'))).toBe('False/WokenElsewhere');

  shop.apply(autoscaler('late', { minReplicas: 2 }));
  shop.apply(preview(deployment('operated', 1), { ownerReferences: [owner] }));
  await sim.advance(20_000);
  expect([shop.replicas('late'), shop.replicas('operated')]).toEqual([0, 1]);
  expect(conditionOf(shop.get('SleepSchedule', 'nights'))).toBe('False/TargetConflict');
  await reach(sim, shop, [1, 2, 4, 5], 3 * MINUTE);
  await sim.until(() => shop.replicas('late') === 6);
});

it('sleeps through two schedules that overlap, and wakes without a decider or after a bad edit', async () => {
  const { sim, shop } = await setUp();
  shop.apply(schedule(sim, 0, 1));
  shop.apply(schedule(sim, 0.5, 2, { name: 'holidays' }));
  await reach(sim, shop, ASLEEP);
  expect(await sim.until(() => counts(shop).some(Boolean), 3 * MINUTE)).toBeGreaterThan(1.9 * MINUTE);
  await reach(sim, shop, AWAKE);

  shop.apply(schedule(sim, 0, 600, { name: 'typo' }));
  await reach(sim, shop, ASLEEP);
  shop.patch('SleepSchedule', 'typo', {
    spec: { schedules: [{ timeZone: 'Europe/Belrin', cron: { start: '0 1 * * *', end: '0 2 * * *' } }] },
  });
  await reach(sim, shop, AWAKE);
  await sim.until(() => conditionOf(shop.get('SleepSchedule', 'typo')) === 'False/InvalidPolicy');

  shop.apply(schedule(sim, 0, 1, { name: 'alone' }));
  await reach(sim, shop, ASLEEP);
  sim.decider.kill();
  await reach(sim, shop, [3, 2, 4, 1], 2 * MINUTE);
  await sim.decider.restart();
  await reach(sim, shop, AWAKE);
});

it.for([404, 403])('costs other policies nothing where SleepSchedules answer %i', async (status) => {
  const sim = await startSimulation({ start: false });
  const refused = sim.cluster.inject({ match: { resource: 'sleepschedules' }, status });
  for (const service of [sim.decider, sim.actuator, sim.observer]) await service.restart();
  const shop = sim.tenant('shop');
  for (const manifest of [deployment('web', 5), autoscaler('web', { scaleDown: { window: '0s' } })])
    shop.apply(manifest);
  await shop.push('web', 2);
  await sim.advance(30_000);
  expect([shop.replicas('web'), conditionOf(shop.get('Autoscaler', 'web'))]).toEqual([2, 'True/Scaling']);
  expect(refused.hits).toBeGreaterThan(0);
  expect(sim.cluster.requests({ resource: 'cronjobs' })).toEqual([]);
});

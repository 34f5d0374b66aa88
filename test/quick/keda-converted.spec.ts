// A converted policy that takes over from its original.
import { expect, it } from 'vitest';
import { scaledJob } from '../keda/index.ts';
import { autoscaler, conditionOf, jobScaler } from './index.ts';
import { SECOND, PAUSED, LOAD, start } from './keda.fixture.ts';

it("counts the ScaledJob's unfinished Jobs, and deletes none", async () => {
  const { sim, shop, startKeda, load, jobs, annotate } = await start('beside');
  startKeda();
  shop.apply(scaledJob({ triggers: [LOAD] }));
  load(5);
  await sim.until(() => jobs().length === 5);
  const inherited = jobs();
  annotate({ [PAUSED]: 'true' }, 'ScaledJob');
  shop.apply(
    jobScaler('encoder', {
      inheritJobsOf: 'encoder',
      deduct: 'Unfinished',
      maxJobs: 7,
      rollout: { strategy: 'Immediate' },
    }),
  );
  await shop.push('encoder', 5);
  await sim.advance(20 * SECOND);
  expect(jobs()).toEqual(inherited);
  await shop.push('encoder', 50);
  await sim.advance(20 * SECOND);
  expect(jobs()).toHaveLength(7);
  shop.delete('Job', shop.list('Job').find(({ metadata }) => metadata.uid === inherited[0])!.metadata.name);
  await sim.until(() => expect(jobs().filter((uid) => !inherited.includes(uid))).toHaveLength(3));
});

it('leaves a target that someone set to 0, with or without a decider, until someone raises it', async () => {
  const { sim, shop, untilReplicas, counts } = await start('beside');
  const setTo = (replicas: number) => shop.patch('Deployment', 'mailer', { spec: { replicas } });
  setTo(2);
  shop.apply(autoscaler('mailer', { minReplicas: 2, pauseAtZero: true }));
  await shop.push('mailer', 4);
  await untilReplicas(4);
  setTo(0);
  await sim.advance(20 * SECOND);
  expect(conditionOf(shop.get('Autoscaler', 'mailer'), 'Paused')).toBe('True/PausedAtZero');
  await sim.decider.stop();
  await shop.push('mailer', 6);
  await sim.advance(20 * SECOND);
  setTo(1);
  await untilReplicas(2);
  expect(counts.slice(-5)).toEqual([2, 4, 0, 1, 2]);
});

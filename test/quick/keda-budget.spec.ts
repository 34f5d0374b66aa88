// KEDA's objects under a Budget.
import { expect, it } from 'vitest';
import { scaledJob } from '../keda/index.ts';
import { budget } from './budgets.ts';
import { SECOND, LOAD, moved } from './keda.fixture.ts';

it('managed objects share it, and one that is given back to KEDA leaves it', async () => {
  const { sim, shop, load, label, jobs, untilReplicas } = await moved();
  shop.apply(budget('pool', { limits: { replicas: 8 }, members: [{}] }));
  load(12);
  await untilReplicas(8);
  shop.apply(scaledJob({ triggers: [LOAD] }));
  await sim.advance(20 * SECOND);
  expect([shop.replicas('mailer'), jobs().length]).toEqual([4, 4]);
  label(null);
  await untilReplicas(12);
  await sim.until(() => expect(shop.get('Budget', 'pool').status.used).toBe('replicas=0'));
});

import { expect, it } from 'vitest';
import { autoscaler, conditionOf, deployment, startSimulation } from './index.ts';

const MINUTE = 60_000;

async function settled(spec: object = {}) {
  const sim = await startSimulation();
  const shop = sim.tenant('shop');
  shop.apply(deployment('web', 3));
  shop.apply(autoscaler('web', spec));
  await shop.push('web', 3);
  await sim.advance(MINUTE);
  const view = async () => (await sim.settle(sim.api().getPolicy({ namespace: 'shop', name: 'web' }))).policy!;
  return { sim, shop, view };
}

it('evaluates a steady policy only every few minutes, and goes on reading its signal', async () => {
  const { sim, view } = await settled();
  const decided = new Set<number | undefined>();
  for (let step = 0; step < 120; step++) {
    await sim.advance(5000);
    const { latest, signals } = await view();
    decided.add(latest?.decidedAtMs);
    expect(sim.clock.now() - signals[0]!.reading!.readAtMs).toBeLessThan(5500);
  }
  expect([3, 4, 5]).toContain(decided.size);
});

it('keeps the deadline of a window while the reading repeats', async () => {
  const { sim, shop } = await settled({ scaleDown: { window: '100s' } });
  await shop.push('web', 1);
  const waitedMs = await sim.until(() => expect(shop.replicas('web')).toBe(1), 2 * MINUTE);
  expect(waitedMs).toBeGreaterThan(99_000);
  expect(waitedMs).toBeLessThan(106_000);
  expect(conditionOf(shop.get('Autoscaler', 'web'))).toMatch(/^True/);
});

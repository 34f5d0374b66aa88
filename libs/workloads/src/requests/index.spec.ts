import { expect, it } from 'vitest';
import { footprintOf, podRequestsOf, type PodRequests } from './index.ts';

function pod(gpu: number, more: { phase?: string; deletionTimestamp?: string } = {}): PodRequests[] {
  const spec = { containers: [{ resources: { requests: { gpu } } }] };
  const found = podRequestsOf({ metadata: { name: 'a', ...more }, spec, status: more });
  return found ? [found] : [];
}

it('counts a terminating pod as held but not as present, and an ended one as neither', () => {
  const pods = [...pod(1), ...pod(2, { deletionTimestamp: 'now' }), ...pod(4, { phase: 'Succeeded' })];
  expect(footprintOf(pods, { template: undefined, example: undefined, podsEach: 1 })).toEqual({
    size: undefined,
    present: 1,
    requested: { gpu: 3, pods: 2 },
  });
});

it('sizes a Job by all its parallel pods, and by what admission adds to them', () => {
  const known = { template: { gpu: 1, cpu: 1 }, example: { cpu: 1.5 }, podsEach: 4 };
  expect(footprintOf([...pod(1), ...pod(1)], known)).toMatchObject({ size: { gpu: 4, cpu: 6 }, present: 0.5 });
});

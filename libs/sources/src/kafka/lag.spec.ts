import { expect, it } from 'vitest';
import { createLagMeter } from './lag.ts';

const partitions = (...offsets: [start: number, committed: number | undefined, end: number][]) =>
  offsets.map(([start, committed, end], at) => ({ id: `mail/${at}`, start, committed, end }));

it.for([
  ['a commit inside the log', {}, [0, 4, 10], 6],
  ['a commit before a truncated start', {}, [8, 4, 10], 2],
  ['a commit past the end', {}, [0, 12, 10], 0],
  ['no commit', {}, [3, undefined, 10], 1],
  ['no commit, from the earliest', { offsetReset: 'earliest' }, [3, undefined, 10], 7],
  ['no commit, ignored', { ignoreUncommitted: true }, [3, undefined, 10], 0],
] as const)('measures %s', ([, settings, offsets, lag]) => {
  expect(createLagMeter(settings)(partitions([...offsets]), 0).value).toBe(lag);
});

it.for([
  ['partitions', 3],
  ['laggingPartitions', 1],
  ['none', undefined],
] as const)('limits the replicas by %s', ([ceiling, replicas]) => {
  expect(createLagMeter({ ceiling })(partitions([0, 0, 5], [0, 5, 5], [0, 0, 0]), 0).usefulReplicas).toBe(replicas);
});

it.for([
  [0, 0],
  [25, 3],
  [31, 6],
  [60, 6],
] as const)('spreads a lag of %i evenly over six partitions', ([lag, replicas]) => {
  const six = partitions([0, 0, lag], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0]);
  expect(Math.ceil(createLagMeter({ evenDistribution: { lagPerReplica: 10 } })(six, 0).value! / 10)).toBe(replicas);
});

it('leaves out a partition once it has been stuck for 30 s, and stays active', () => {
  const measure = createLagMeter({ ignoreStuck: true });
  expect(measure(partitions([0, 5, 5], [0, 0, 9]), 0).value).toBe(9);
  expect(measure(partitions([0, 5, 50], [0, 1, 9]), 60_000).value).toBe(53);
  expect(measure(partitions([0, 5, 50], [0, 2, 9]), 89_000).value).toBe(52);
  expect(measure(partitions([0, 5, 50], [0, 3, 9]), 90_000)).toMatchObject({ value: 6, active: true });
  expect(measure(partitions([0, 6, 50], [0, 3, 9]), 91_000).value).toBe(50);
});

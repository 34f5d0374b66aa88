import { NodeActionType } from '@tideline/contracts/nodes';
import { describe, expect, it } from 'vitest';
import { node, timeline, waiting } from './fixtures.ts';

const busy = node('busy', { pods: 2 });
const empties = (count: number) => Array.from({ length: count }, (_, index) => node(`empty-${String(index)}`));

describe('pods that are not created', () => {
  const missing = (count: number, fields = {}) => [waiting(count, {}, { missing: true, ...fields })];

  it('are bought for after a second, or as soon as they exist', () => {
    const at = timeline({}, false);
    expect(at(0, { waiting: missing(20) })).toMatchObject({ action: undefined, code: 'Admitting', next: 1 });
    expect(at(1, { waiting: missing(19) }).action?.to).toBe(3);
    expect(timeline()(0, { waiting: [waiting(20, {}, { newestAtMs: 0 })] }).action?.to).toBe(3);
  });

  it('hold no node while something is known to stop them, and are named once that lasts', () => {
    const at = timeline({}, false);
    const seen = { nodes: [busy], waiting: missing(78, { obstacle: 'the quota is full' }) };
    expect(at(0, seen)).toMatchObject({ wanted: 1, demand: 2, unfit: [], next: 2 });
    expect(at(2, seen).unfit).toEqual([{ examples: ['shop/web-1'], count: 78, reason: 'the quota is full' }]);
  });

  it('give all their nodes back at once after a hold without progress, and do not buy them again', () => {
    const at = timeline({}, false);
    const nodes = [busy, ...empties(9)];
    at(0, { nodes, waiting: missing(79) });
    expect(at(100, { nodes, waiting: missing(78) })).toMatchObject({ wanted: 10, next: 220 });
    expect(at(220, { nodes, waiting: missing(78) })).toMatchObject({
      action: { type: NodeActionType.RELEASE, to: 1 },
      unfit: [{ count: 78, reason: 'it made no pod for 2m' }],
    });
    expect(at(300, { nodes: [busy], waiting: missing(77) }).wanted).toBe(1);
    at(400, { nodes: [busy] });
    expect(at(500, { nodes: [busy], waiting: missing(78) }).wanted).toBe(10);
  });

  it.each([{ size: 10 }, { nodes: empties(10), stale: true }])('are given time during %j', (seen) => {
    const at = timeline({}, false);
    at(0, { ...seen, waiting: missing(80) });
    expect(at(600, { ...seen, waiting: missing(80) })).toMatchObject({ wanted: 10, unfit: [] });
  });
});

describe('pods that stay pending beside empty nodes', () => {
  const pending = (count: number, fields = {}, shape = {}) => [
    waiting(count, shape, { refused: count, newestAtMs: 0, ...fields }),
  ];

  function stalled() {
    const at = timeline();
    const seen = { nodes: [busy, ...empties(9)], waiting: pending(78) };
    at(0, seen);
    expect(at(120, seen)).toMatchObject({
      wanted: 1,
      action: { to: 1 },
      unfit: [{ count: 78, reason: expect.stringMatching(/refused/) }],
    });
    return at;
  }

  it('are tried again after half an hour, on one node', () => {
    const at = stalled();
    expect(at(200, { nodes: [busy], waiting: pending(78) })).toMatchObject({ wanted: 1, next: 1920 });
    expect(at(1920, { nodes: [busy], waiting: pending(78) }).wanted).toBe(2);
    const seen = { nodes: [busy, ...empties(1)], waiting: pending(78) };
    expect(at(1980, seen)).toMatchObject({ action: undefined, next: 2100 });
    expect(at(2100, seen)).toMatchObject({ action: { to: 1 }, unfit: [{ count: 78 }] });
  });

  it('are tried at once when one comes or goes, and all count again if some get a place', () => {
    const at = stalled();
    expect(at(200, { nodes: [busy], waiting: pending(79, { newestAtMs: 200_000 }) }).wanted).toBe(2);
    expect(at(260, { nodes: [busy, node('new', { pods: 8 })], waiting: pending(71) })).toMatchObject({
      wanted: 11,
      unfit: [],
    });
  });

  it('include those that no scheduler looks at', () => {
    const at = timeline();
    const seen = { nodes: empties(1), waiting: pending(1, { refused: 0 }) };
    at(0, seen);
    expect(at(120, seen)).toMatchObject({
      wanted: 0,
      unfit: [{ reason: 'no scheduler placed it even on an empty node' }],
    });
  });

  it('wait for a node whose device is not there yet, up to the join timeout', () => {
    const at = timeline();
    const offer = { labels: {}, taints: [], allocatable: { cpu: 8 } };
    const seen = { nodes: [node('a', { offer })], waiting: pending(1, {}, { requests: { 'nvidia.com/gpu': 1 } }) };
    at(0, seen);
    expect(at(600, seen)).toMatchObject({ wanted: 1, next: 900 });
    expect(at(900, seen).wanted).toBe(0);
  });
});

it('stops counting custom resources that nothing reconciles, but not new ones', () => {
  const at = timeline({}, false);
  at(0, { nodes: empties(2), unreconciled: 9 });
  expect(at(900, { nodes: empties(2), unreconciled: 9 })).toMatchObject({ wanted: 0, unfit: [{ count: 9 }] });
  expect(at(1000, { unreconciled: 10 }).demand).toBe(1);
});

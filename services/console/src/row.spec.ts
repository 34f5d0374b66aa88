import { expect, test } from 'vitest';
import { rowOf } from './row.ts';

const condition = (type, status, reason = 'Any') => ({ conditions: [{ type, status, reason, message: type }] });
const latest = (reason) => ({ latest: { reason: 'Last', reasons: [{ code: 'Last', message: 'why', ...reason }] } });

test.each([
  ['steady', 'why', {}],
  ['idle', 'why', { capacity: { current: 0, ready: 0, desired: 0 } }],
  ['scaling', 'why', { capacity: { current: 3, ready: 1, desired: 3 } }],
  ['steady', 'why', { capacity: { current: 3, desired: 3 } }],
  ['steady', 'why', { capacity: { current: 3, ready: 3, desired: 9 }, shadow: {} }],
  ['dryRun', 'A dry run, which changes nothing: why', { capacity: { current: 1, desired: 9 }, dryRun: true }],
  ['held', 'why', latest({ endsAtMs: 1 })],
  ['limited', 'Limited', condition('Limited', 'True')],
  ['paused', 'Paused', condition('Paused', 'True')],
  ['failing', 'Ready', condition('Ready', 'False')],
  ['scaling', 'Ready', condition('Ready', 'False', 'RollingOut')],
  ['pending', 'Ready', condition('Ready', 'Unknown')],
  ['pending', 'Not evaluated yet', { latest: undefined }],
])('is %s, noting "%s", given %j', (state, note, change) => {
  const view = { capacity: { current: 2, ready: 2, desired: 2 }, conditions: [], signals: [], ...latest(), ...change };
  expect(rowOf(view)).toMatchObject({ state, note });
});

test('names the signal that asked for the count, among several with the same rule', () => {
  const reasons = [7, 2].map((to) => ({ code: 'PerReplica', message: `asks for ${to}`, to }));
  const view = { conditions: [], signals: [], latest: { reason: 'PerReplica', to: 7, reasons } };
  expect(rowOf(view)).toMatchObject({ note: 'asks for 7', settlingStep: 0 });
});

import type { Plain } from '@tideline/contracts';
import type { PolicyView } from '@tideline/contracts/views';
import { expect, it } from 'vitest';
import { explanationLines } from './explanation.ts';
import { statusRow } from './status-table.ts';

const NOW_MS = Date.parse('2027-01-01T03:00:00Z');

const step = (code: string, to: number, more = {}) => ({
  code,
  to,
  message: `${code} gives ${to}`,
  values: {},
  ...more,
});
const condition = (type: string, status: string) => ({ type, status, reason: 'Some', message: 'some' });

function view(reasons: ReturnType<typeof step>[], more: Partial<Plain<PolicyView>> = {}): Plain<PolicyView> {
  return {
    policy: { kind: 'Autoscaler', namespace: 'shop', name: 'mailer', uid: '', generation: 1 },
    observer: 'a',
    capacity: { target: 'Deployment/mailer', current: 7 },
    signals: [],
    conditions: [],
    latest: { decidedAtMs: NOW_MS, to: 7, acted: false, reason: reasons.at(-1)!.code, reasons, traceId: '' },
    ...more,
  };
}

const explained = (policy: Plain<PolicyView>) =>
  explanationLines({ live: true, policy, history: [] }, NOW_MS).join('\n');

it('credits the count to the signal that asked for it', () => {
  expect(explained(view([step('PerReplica', 7), step('PerReplica', 2)]))).toMatch(/Why: +PerReplica gives 7/);
});

it("gives a signal's warnings", () => {
  const signals = [{ name: 'mail', source: 'rabbitmq', warnings: ['use the management API'] }];
  expect(explained(view([step('PerReplica', 7)], { signals }))).toMatch(
    /Warning: +signal "mail": use the management API/,
  );
});

it.for([
  [view([step('Cooldown', 7, { endsAtMs: NOW_MS + 252_000 })]), /Until: .*\(in 4m12s\), if demand stays/],
  [view([step('MaxReplicas', 7)]), /Until: +demand falls below the maximum/],
  [
    view([step('Frozen', 7)], { conditions: [condition('Paused', 'True')] }),
    /Until: .*tideline resume autoscaler\/mailer -n shop/,
  ],
] as const)('says what ends the count: %#', ([policy, until]) => {
  expect(explained(policy)).toMatch(until);
});

it('keeps a failing signal in a row that has no room for all', () => {
  const signal = (name: string, result: object) => ({
    name,
    source: 'redis',
    reading: { signal: name, readAtMs: 0, ...result },
  });
  const signals = [
    signal('a', { value: 0 }),
    signal('b', { value: 1 / 3 }),
    signal('c', { value: 1 }),
    signal('d', { error: 'down' }),
  ];
  expect(statusRow(view([step('PerReplica', 7)], { signals }), false, NOW_MS)).toContain('d=error, a=0, b=0.333, +1');
});

it('compares with KEDA in shadow mode', () => {
  const shadow = {
    kedaCount: 4,
    tidelineCount: 7,
    differsSinceMs: NOW_MS - 12_000,
    comparedSinceMs: 0,
    kedaChanges: 5,
    soonerChanges: 3,
    meanLeadMs: 8400,
    differedForMs: 0,
  };
  const policy = view([step('PerReplica', 7)], { shadow });
  expect(statusRow(policy, false, NOW_MS).slice(-3)).toEqual([
    'Shadow',
    '-',
    'KEDA has 4, Tideline would have 7, for 12s',
  ]);
  expect(explained(policy)).toMatch(/KEDA is in charge[^]*in 3 of KEDA's 5 changes, by 8.4s on average/);
});

it("lists a pool's nodes, and the pods that hold none", () => {
  const nodes = [
    { name: 'node-1', state: 'Failed', createdAtMs: NOW_MS - 60_000, pods: 0, keep: false, error: 'no quota' },
  ];
  const pool = { nodes, unfit: [{ examples: ['shop/huge'], count: 2, reason: 'too large' }] };
  expect(explained(view([step('Hold', 7)], { pool }))).toMatch(
    /node-1 +Failed +0 +1m +no quota[^]*2 +shop\/huge +too large/,
  );
});

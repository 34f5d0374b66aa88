import { expect, it } from 'vitest';
import type { Pod } from './pod-watch.ts';
import { measureUsage, type PodMetrics } from './usage-groups.ts';

const nowMs = Date.parse('2027-01-01T10:00:00Z');
const ago = (seconds: number) => nowMs - seconds * 1000;
const main = { name: 'main', requests: { cpu: '200m', memory: '1Ki' } };
const cpu = { resource: 'cpu', nowMs } as const;

function pod(changes: Partial<Pod> = {}): Pod {
  const times = { startedAtMs: ago(3600), readinessChangedAtMs: ago(3590) };
  return {
    name: 'a',
    pending: false,
    deleting: false,
    ready: true,
    ports: [],
    containers: [main],
    ...times,
    ...changes,
  };
}

function metrics(
  name = 'a',
  containers: PodMetrics['containers'] = [{ name: 'main', usage: { cpu: '100m', memory: '512' } }],
) {
  return { metadata: { name }, timestamp: new Date(nowMs).toISOString(), window: '15.000001s', containers };
}

it.for<[string, Partial<Pod>, string, string]>([
  ['is ready', {}, 'measured', 'measured'],
  ['is pending', { pending: true }, 'unready', 'unready'],
  ['is starting', { ready: false, startedAtMs: ago(60), readinessChangedAtMs: ago(10) }, 'unready', 'measured'],
  ['got ready within the window', { startedAtMs: ago(60), readinessChangedAtMs: ago(10) }, 'unready', 'measured'],
  ['got ready before the window', { startedAtMs: ago(60), readinessChangedAtMs: ago(20) }, 'measured', 'measured'],
  ['was never ready', { ready: false }, 'unready', 'measured'],
  ['lost readiness later', { ready: false, readinessChangedAtMs: ago(10) }, 'measured', 'measured'],
  ['has no metrics', { name: 'b' }, 'unmeasured', 'unmeasured'],
])('groups a pod that %s', ([, changes, forCpu, forMemory]) => {
  const groupFor = (resource: 'cpu' | 'memory') => {
    const { pods = {}, value } = measureUsage([pod(changes)], [metrics()], { resource, nowMs });
    const [name] = Object.entries(pods).find(([, group]) => group.count === 1) ?? [];
    expect(value === undefined).toBe(name !== 'measured');
    return name;
  };
  expect([groupFor('cpu'), groupFor('memory')]).toEqual([forCpu, forMemory]);
});

it('adds up exactly, and leaves out pods that are being deleted', () => {
  const names = ['a', 'b', 'c', 'd'];
  const pods = names.map((name) => pod({ name, deleting: name === 'd' }));
  const measurement = measureUsage(
    pods,
    names.map((name) => metrics(name)),
    cpu,
  );
  expect(measurement).toMatchObject({ value: 0.3, pods: { measured: { count: 3, usage: 0.3, requests: 0.6 } } });
});

it('knows no requests while a container has none, unless the pod has its own or one container is named', () => {
  const containers = [main, { name: 'proxy' }];
  const usage = [
    metrics(
      'a',
      containers.map(({ name }) => ({ name, usage: { cpu: '1' } })),
    ),
  ];
  const measured = (changes: Partial<Pod>, container?: string) =>
    measureUsage([pod({ containers, ...changes })], usage, { ...cpu, container }).pods?.measured;
  expect(measured({})).toEqual({ count: 1, usage: 2, requests: undefined });
  expect(measured({ requests: { cpu: '3' } })).toEqual({ count: 1, usage: 2, requests: 3 });
  expect(measured({ requests: { cpu: '3' } }, 'main')).toEqual({ count: 1, usage: 1, requests: 0.2 });
  expect(() => measured({}, 'typo')).toThrow('no pod of the target has a container named typo');
});

import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { fieldText, KINDS, validateManifest } from './index.ts';

const apiVersion = 'tideline.dev/v1alpha1';
const queue = { name: 'queue', redis: { address: 'redis:6379', key: 'mail' }, perReplica: 5 };
const cron = { start: '0 8 * * *', end: '0 18 * * *' };

async function mistakesIn(object: Record<string, unknown>) {
  const verdict = await validateManifest({ apiVersion, metadata: { name: 'a' }, ...object });
  return verdict?.findings.map(({ path, message }) => `${fieldText(path)}: ${message}`);
}

const autoscalerWith = (spec: object) =>
  mistakesIn({ kind: 'Autoscaler', spec: { targetRef: { kind: 'Deployment', name: 'a' }, maxReplicas: 10, ...spec } });

it('finds mistakes of shape, of rules and of the core in one pass', async () => {
  const mistakes = await autoscalerWith({
    minReplicas: 11,
    cooldown: 300,
    signals: [
      { ...queue, perReplica: 0 },
      { name: 'a', formula: 'queue +' },
      { name: 'b', formula: 'queue + a + c' },
    ],
    schedules: [
      { minReplicas: 1, cron: { ...cron, end: '61 8 * * *' } },
      { minReplicas: 1, cron, timeZone: 'Berlin' },
    ],
  });
  expect(mistakes?.sort()).toEqual([
    expect.stringMatching(/^spec.cooldown: .*add a unit/),
    'spec.minReplicas: minReplicas must not be above maxReplicas',
    expect.stringMatching(/^spec.schedules\[0\].cron.end: .*61/),
    expect.stringMatching(/^spec.schedules\[1\].timeZone: "Berlin" is not a time zone/),
    'spec.signals[0].perReplica: must be above 0',
    expect.stringMatching(/^spec.signals\[1\].formula: /),
    expect.stringMatching(/^spec.signals\[2\].formula: c is neither/),
  ]);
});

it("checks a NodeScaler's quiet hours as schedules", async () => {
  const provider = { clusterApi: { namespace: 'default', machineDeployment: 'pool' } };
  const consolidation = { quietHours: [{ cron }, { cron, timeZone: 'Berlin' }] };
  expect(await mistakesIn({ kind: 'NodeScaler', spec: { provider, consolidation } })).toEqual([
    expect.stringMatching(/^spec.consolidation.quietHours\[1\].timeZone: "Berlin" is not a time zone/),
  ]);
});

it("checks a Worker's and a JobScaler's formulas too", async () => {
  const signals = [{ name: 'a', formula: 'replicas + b' }];
  const template = { spec: { containers: [{ name: 'main' }] } };
  expect(await mistakesIn({ kind: 'Worker', spec: { template, autoscale: { maxReplicas: 1, signals } } })).toEqual([
    expect.stringMatching(/^spec.autoscale.signals\[0\].formula: b is neither/),
  ]);
  const spec = { maxJobs: 1, jobTemplate: { spec: {} }, signals: [...signals, { ...queue, name: 'b' }] };
  expect(await mistakesIn({ kind: 'JobScaler', spec })).toEqual([expect.stringContaining('Jobs have no replicas')]);
});

it.for([
  [
    { signals: [{ ...queue, perReplica: undefined, perReplcia: 5 }] },
    'perReplcia: unknown field; did you mean perReplica?',
  ],
  [{ min_replicas: 1 }, 'did you mean minReplicas?'],
  [{ minReplicaCount: 1 }, 'did you mean minReplicas?'],
  [{ signals: [{ ...queue, redis: { ...queue.redis, password: 'x' } }] }, 'name that in passwordSecretRef'],
  [{ pause: { constructor: 1 } }, 'unknown field; this takes replicas, only'],
  [{ scaleUp: { select: 'max' } }, 'did you mean Max?'],
] as const)('reports %j once, with the fix', async ([spec, advice]) => {
  expect(await autoscalerWith(JSON.parse(JSON.stringify(spec)))).toEqual([expect.stringContaining(advice)]);
});

it("passes over other groups' kinds, but not a policy with a wrong kind or apiVersion", async () => {
  expect(await mistakesIn({ apiVersion: 'v1', kind: 'Service' })).toBeUndefined();
  expect(await mistakesIn({ apiVersion: 'example.com/v1', kind: 'Worker' })).toBeUndefined();
  expect(await mistakesIn({ kind: 'AutoScaler' })).toEqual(['kind: unknown kind; did you mean Autoscaler?']);
  for (const wrong of ['tideline.dev/v1', 'tideline.io/v1alpha1', 'v1alpha1', undefined])
    expect(await mistakesIn({ apiVersion: wrong, kind: 'Reservation' })).toContain(`apiVersion: must be ${apiVersion}`);
});

it('answers for any spec at all, without throwing', async () => {
  const keys = [
    'signals',
    'schedules',
    'autoscale',
    'name',
    'formula',
    'cron',
    'dates',
    'redis',
    'template',
    '__proto__',
  ];
  const junk = fc.anything({ key: fc.constantFrom(...keys), values: [fc.jsonValue({ maxDepth: 0 })], maxDepth: 4 });
  const property = fc.asyncProperty(fc.constantFrom(...KINDS), junk, junk, async ({ kind }, spec, metadata) => {
    expect(await mistakesIn({ kind, spec, metadata })).not.toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

it.for([
  [{}, true],
  [{ minReplicas: 1 }, false],
  [{ minReplicas: 2, idleReplicas: 0 }, true],
  [{ minReplicas: 1, schedules: [{ minReplicas: 0, cron }] }, true],
  [{ alwaysActive: true }, false],
] as const)('with %j, a warning about scaling to zero is %s', async ([bounds, warned]) => {
  const signals = [queue, { name: 'mail', rabbitmq: { url: 'amqp://rabbitmq', queue: 'mail' }, perReplica: 5 }];
  const spec = { targetRef: { kind: 'Deployment', name: 'a' }, maxReplicas: 10, signals, ...bounds };
  const verdict = await validateManifest({ apiVersion, kind: 'Autoscaler', metadata: { name: 'a' }, spec });
  expect(verdict?.findings).toEqual([]);
  expect(verdict?.warnings?.map(({ path }) => fieldText(path))).toEqual(warned ? ['spec.signals[1].rabbitmq.url'] : []);
});

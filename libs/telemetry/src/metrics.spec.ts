import { expect, it, onTestFinished } from 'vitest';
import { counter, gauge } from './instruments.ts';
import { startMetrics } from './metrics.ts';

function setUp() {
  const metrics = startMetrics('1.0.0');
  onTestFinished(() => metrics.shutdown());
  const samples = async (name: string) => (await metrics.text()).split('\n').filter((line) => line.startsWith(name));
  return { meter: metrics.meter('observer'), samples };
}

it('drops the series that a gauge no longer reports', async () => {
  const { meter, samples } = setUp();
  const labels = (name: string) => ({ kind: 'Autoscaler', namespace: 'shop', name });
  let names = ['kept', 'deleted'];
  gauge(meter, 'tideline_policy_ready').addCallback((result) => {
    for (const name of names) result.observe(1, labels(name));
  });
  const max = gauge(meter, 'tideline_policy_max');
  meter.addBatchObservableCallback(
    (result) => {
      for (const name of names) result.observe(max, 7, labels(name));
    },
    [max],
  );
  expect(await samples('tideline_policy_')).toHaveLength(4);

  names = ['kept'];
  expect(await samples('tideline_policy_')).toEqual([
    'tideline_policy_ready{kind="Autoscaler",namespace="shop",name="kept",otel_scope_name="observer"} 1',
    'tideline_policy_max{kind="Autoscaler",namespace="shop",name="kept",otel_scope_name="observer"} 7',
  ]);
});

it("keeps a counter's total from one scrape to the next", async () => {
  const { meter, samples } = setUp();
  const throttled = counter(meter, 'tideline_kube_throttled_total');
  throttled.add(2);
  await samples('tideline_kube_throttled_total');
  throttled.add(3);
  expect(await samples('tideline_kube_throttled_total')).toEqual([expect.stringMatching(/ 5$/)]);
});

it("writes a gauge's series under one heading, whichever service reports them, and escapes their labels", async () => {
  const metrics = startMetrics('1.0.0');
  onTestFinished(() => metrics.shutdown());
  gauge(metrics.meter('broken'), 'tideline_policy_max').addCallback(() => {
    throw new Error('unreadable');
  });
  const names = Array.from({ length: 500 }, (_, at) => `"\\\n${at}`);
  for (const service of ['observer', 'actuator'])
    gauge(metrics.meter(service), 'tideline_policy_max').addCallback((result) => {
      for (const name of names) result.observe(Infinity, { kind: 'Budget', namespace: undefined, name });
    });
  const lines = (await metrics.text()).split('\n').filter((line) => line.includes('tideline_policy_max'));
  expect(lines).toHaveLength(1002);
  expect([lines[1], lines.at(-1)]).toEqual([
    '# TYPE tideline_policy_max gauge',
    String.raw`tideline_policy_max{kind="Budget",namespace="",name="\"\\\n499",otel_scope_name="actuator"} +Inf`,
  ]);
});

import { AUTOSCALERS } from '@tideline/api/registry';
import { createKube } from '@tideline/kube';
import { silentTelemetry } from '@tideline/telemetry';
import { createMemoryCluster, createSimulatedClock, readDefinitions } from '@tideline/testing';
import { expect, it, onTestFinished } from 'vitest';
import { openShard, watchPolicies } from './shard.ts';
import { monitorWatches } from './watches.ts';

it('keeps the objects of its own policies only, as they come and go', async () => {
  const clock = createSimulatedClock();
  const cluster = createMemoryCluster(clock, readDefinitions(`${import.meta.dirname}/../../../deploy/crds`));
  const kube = createKube(cluster.connect('observer'), 'default', { clock, telemetry: silentTelemetry() });
  onTestFinished(() => kube.close());
  for (const name of ['a', 'b']) {
    const spec = { targetRef: { kind: 'Deployment', name }, maxReplicas: 1 };
    cluster.create({ apiVersion: AUTOSCALERS.apiVersion, kind: AUTOSCALERS.kind, metadata: { name }, spec });
  }
  const shard = openShard(monitorWatches(kube, clock));
  const policies = watchPolicies({ shard, namespace: undefined }, AUTOSCALERS);
  let [own, announce] = ['a', (): void => undefined];
  const owns = (shardKey: string): boolean => shardKey.endsWith(`/${own}`);
  shard.follow({ owns, onChange: (listener) => (announce = listener) });
  await clock.advance(100);
  const get = (name: string): unknown => policies.get({ namespace: 'default', name });
  const kept = (): string[] => ['a', 'b'].filter((name) => Object.is(get(name), get(name)));
  const before = [...policies.values()];

  expect(kept()).toEqual(['a']);
  own = 'b';
  announce();
  expect(kept()).toEqual(['b']);
  expect([...policies.values()]).toEqual(before);
  expect([...policies.values(owns)]).toEqual([before[1]]);
});

import { afterAll, beforeAll, expect, it } from 'vitest';
import { autoscaler } from '../autoscalers/index.ts';
import { startControllerManager } from '../stack/control-plane.ts';
import { deployment, eventually, startCluster, startKubelet, startTideline } from '../stack/index.ts';
import type { Cluster } from '../stack/index.ts';
import { startLateWatches } from '../stack/late-watches.ts';

const BUSY = 'example.com/busy';
const running: { stop(): unknown }[] = [];
let cluster: Cluster;

beforeAll(async () => {
  cluster = await startCluster({ scheduler: true });
  const late = await startLateWatches(cluster, 'pods', 100);
  running.push(cluster, late, await startControllerManager(late.kubeconfig, {}));
  running.push(await startKubelet(cluster), await startTideline({ cluster }));
});

afterAll(async () => {
  for (const part of running.reverse()) await part.stop();
});

it('spares the busy pod although the ReplicaSet controller hears of pods later than of counts', async () => {
  const namespace = await cluster.newNamespace();
  const spec = { cooldown: '0s', scaleDown: { window: '0s' }, busyPods: { annotation: BUSY } };
  const signals = [{ name: 'work', push: { name: 'work' }, perReplica: 1 }];
  await namespace.apply([deployment('web', 8), autoscaler('web', { ...spec, minReplicas: 8, signals })]);
  const pods = async () =>
    (await namespace.list('Pod')).flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.name));
  await eventually(async () => (await namespace.get('Deployment', 'web')).status?.readyReplicas === 8);
  const busy = (await pods()).slice(3, 6);
  for (const name of busy) await namespace.patch('Pod', name, { metadata: { annotations: { [BUSY]: 'true' } } });

  await namespace.patch('Autoscaler', 'web', { spec: { minReplicas: 3, maxReplicas: 3 } });
  await eventually(async () => (await pods()).length === 3);
  expect(await pods()).toEqual(busy);
});

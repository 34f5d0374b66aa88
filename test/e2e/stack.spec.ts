import { existsSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  deployment,
  eventually,
  isListening,
  isReady,
  repoPath,
  startCluster,
  startKubelet,
  startProcess,
  type Cluster,
  type Kubelet,
  type Pod,
} from '../stack/index.ts';

let cluster: Cluster;
let kubelet: Kubelet;

beforeAll(async () => {
  cluster = await startCluster({ controllerManager: true, scheduler: true, crds: false, audit: true });
  kubelet = await startKubelet(cluster, {
    run: ({ spec }) =>
      spec.containers[0]?.image === 'exit' ? { command: 'sh', args: ['-c', 'exit $CODE'] } : undefined,
  });
});

afterAll(async () => {
  await kubelet.stop();
  await cluster.stop();
});

test('pods become Ready on a node that is added, and go when it is removed', async () => {
  const namespace = await cluster.newNamespace();
  const pods = await namespace.watch<Pod>('Pod');
  await namespace.apply(deployment('web', 3, { nodeSelector: { pool: 'extra' } }));
  await kubelet.addNode('extra', { labels: { pool: 'extra' }, allocatable: { pods: '2' } });
  await eventually(() => expect(pods.items().map(isReady).sort()).toEqual([false, true, true]));

  await kubelet.removeNode('extra');
  await eventually(() => expect(pods.items().map(({ spec }) => spec.nodeName ?? '')).toEqual(['', '', '']));
  pods.stop();
});

test.each([
  ['0', 'succeeded'],
  ['3', 'failed'],
])('a Job whose process exits with %s counts as %s', async (value, count) => {
  const namespace = await cluster.newNamespace();
  const containers = [{ name: 'main', image: 'exit', env: [{ name: 'CODE', value }] }];
  const spec = { backoffLimit: 0, template: { spec: { restartPolicy: 'Never', containers } } };
  await namespace.apply({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'once' }, spec });
  await eventually(async () => expect((await namespace.get('Job', 'once')).status).toMatchObject({ [count]: 1 }));
});

test('the audit log counts the writes of others, and not those of the helpers', async () => {
  const namespace = await cluster.newNamespace();
  await namespace.apply(deployment('web'));
  const headers = { 'user-agent': 'other' };
  await cluster.request('DELETE', `/apis/apps/v1/namespaces/${namespace.name}/deployments/web`, { headers });
  await eventually(() => expect(cluster.writes({ namespace: namespace.name })).toMatchObject([{ verb: 'delete' }]));
});

test('servers and folders go when their parent is killed', async () => {
  const script = `
    const { startRedis, tempDir } = await import(${JSON.stringify(repoPath('test/stack/index.ts'))});
    console.log('started', (await startRedis()).port, tempDir('orphan'));`;
  const parent = startProcess(process.execPath, ['--input-type=module', '-e', script]);
  await parent.waitUntil(() => parent.log().includes('started'));
  const [, port, folder] = /started (\d+) (.*)/.exec(parent.log())!;
  const leftovers = async () => [await isListening(Number(port)), existsSync(folder!)];
  expect(await leftovers()).toEqual([true, true]);

  await parent.kill();
  await eventually(async () => expect(await leftovers()).toEqual([false, false]));
});

// Two API servers: Cluster API's objects are in one, and Tideline and the Nodes in the other. All rights are the shipped ones.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NodeScaler } from '@tideline/api/node-scaler';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { manifestsOf } from '../deploy/index.ts';
import { clusterApiReleases, managementAccounts, startClusterApi, type ClusterApi } from '../node-provider/index.ts';
import * as stack from '../stack/index.ts';

const { consistently, eventually } = stack;
const managementCluster = { directory: 'hub' };
/** More nodes than one step of a teardown takes. */
const LARGE = 34;
// The minimal definitions of the two versions do not differ in anything that is used here.
const releases = clusterApiReleases().filter(({ folder, version }) => folder ?? version === 'v1beta2');

describe.each(releases)('Cluster API %j', (release) => {
  const mounts = stack.tempDir('mounts');
  let [cluster, hub] = [] as stack.Cluster[];
  let [own, remote] = [] as ClusterApi[];
  let kubelet: stack.Kubelet;
  let services: stack.Service[];

  async function mountKubeconfigs() {
    for (const [role, kubeconfig] of Object.entries(await managementAccounts(hub))) {
      mkdirSync(join(mounts, role, 'hub'), { recursive: true });
      writeFileSync(join(mounts, role, 'hub/kubeconfig'), kubeconfig);
    }
  }

  async function start(role: stack.Role, ...args: string[]) {
    const account = await cluster.namespace('tideline-system').serviceAccount(`tideline-${role}`);
    return stack.startService(role, {
      cluster: account,
      args: ['--node-provider-tls-dir', join(mounts, role), ...args],
    });
  }

  beforeAll(async () => {
    [cluster, hub] = await Promise.all([
      stack.startCluster({ scheduler: true, controllerManager: true }),
      stack.startCluster({ crds: false }),
    ]);
    const shipped = await manifestsOf(stack.repoPath('deploy/overlays/default'));
    await cluster.apply(shipped.filter(({ kind }) => /^Namespace$|Role/.test(kind)));
    kubelet = await stack.startKubelet(cluster, { nodes: [] });
    const labelled = {
      removeNode: (name: string) => kubelet.removeNode(name),
      async addNode(name: string, options: object) {
        await kubelet.addNode(name, { ...options, labels: { pool: name.split('-')[1] } });
        // The large MachinePool lists its instances only after its Nodes have been at work for longer than the hold.
        if (name.includes('whole') && (await nodesOf('whole')).length === LARGE) await sleep(8000);
      },
    };
    [own, remote] = await Promise.all([cluster, hub].map((each) => startClusterApi(each, labelled, release)));
    await mountKubeconfigs();
    const [decider, actuator] = await Promise.all([stack.startService('decider'), start('actuator')]);
    services = [
      await start('observer', '--decider', decider.address, '--actuator', actuator.address),
      actuator,
      decider,
    ];
  });

  afterAll(async () => {
    await Promise.all([...services.map((service) => service.kill()), own.stop(), remote.stop()]);
    await kubelet.stop();
    await Promise.all([cluster.stop(), hub.stop()]);
  });

  const nodesOf = (pool: string) => cluster.list('Node', `pool=${pool}`);
  const statusOf = async (name: string) => JSON.stringify((await cluster.get<NodeScaler>('NodeScaler', name)).status);

  /** A NodeScaler with one node for each pod, and a Deployment that only its nodes can run. */
  async function scalerOf(name: string, clusterApi: object) {
    const provider = { clusterApi: { namespace: 'default', ...clusterApi } };
    const spec = { provider, maxNodes: LARGE, podsPerNode: 1, hold: '2s', node: { labels: { pool: name } } };
    await cluster.apply({ apiVersion: 'tideline.dev/v1alpha1', kind: 'NodeScaler', metadata: { name }, spec });
    const home = await cluster.newNamespace(name);
    const podSpec = { nodeSelector: { pool: name }, containers: [{ name: 'main', image: 'main' }] };
    await home.apply(stack.deployment('web', 0, podSpec));
    return {
      scale: (replicas: number) => home.patch('Deployment', 'web/scale', { spec: { replicas } }),
      reaches: (count: number) => eventually(async () => expect(await nodesOf(name)).toHaveLength(count)),
      /** Keeps the oldest node in use, which is the one that the stand-in would delete first. */
      async occupy() {
        const nodeName = (await nodesOf(name))[0].metadata.name;
        await home.create({
          apiVersion: 'v1',
          kind: 'Pod',
          metadata: { name: 'busy' },
          spec: { ...podSpec, nodeName },
        });
        return { nodeName, leave: () => home.delete('Pod', 'busy') };
      },
    };
  }

  test('a MachineDeployment in a management cluster waits out a pause, and loses only idle nodes', async () => {
    await remote.addPool('MachineDeployment', 'far');
    await remote.patch('Cluster', 'far', { spec: { paused: true } });
    const pool = await scalerOf('far', { machineDeployment: 'far', managementCluster });
    await pool.scale(3);
    await eventually(async () => expect(await statusOf('far')).toContain('Cluster far is paused'));
    expect((await remote.get('MachineDeployment', 'far')).spec.replicas).toBe(0);
    await remote.patch('Cluster', 'far', { spec: { paused: false } });
    await pool.reaches(3);

    const busy = await pool.occupy();
    await pool.scale(0);
    await pool.reaches(1);
    expect((await nodesOf('far'))[0].metadata.name).toBe(busy.nodeName);
    await busy.leave();
    await pool.reaches(0);
  });

  test('a MachinePool without Machines drains no node while one is busy, and then goes to zero', async () => {
    await remote.addPool('MachinePool', 'whole');
    const pool = await scalerOf('whole', { machinePool: 'whole', managementCluster });
    await pool.scale(LARGE);
    await pool.reaches(LARGE);
    const busy = await pool.occupy();
    await pool.scale(0);
    await eventually(async () => expect(await statusOf('whole')).toContain('can shrink only to zero'));
    await consistently(async () =>
      expect((await nodesOf('whole')).filter(({ spec }) => !spec.unschedulable)).toHaveLength(LARGE),
    );
    await busy.leave();
    await pool.reaches(0);
  });

  test.each([
    ['MachineDeployment', 'machineDeployment', 'near'],
    ['MachinePool', 'machinePool', 'close'],
  ] as const)("a %s in Tideline's own cluster is not taken for its namesake", async (kind, field, name) => {
    await Promise.all([own, remote].flatMap((each) => [each.addPool(kind, name), each.setTemplate(name, {})]));
    await scalerOf(`another-${name}`, { [field]: name, managementCluster });
    const pool = await scalerOf(name, { [field]: name });
    await pool.scale(1);
    await pool.reaches(1);
    await pool.scale(0);
    await pool.reaches(0);
    expect(services[0].log()).not.toMatch(
      /cannot read a node template.*forbidden|forbidden.*cannot read a node template/,
    );
  });
});

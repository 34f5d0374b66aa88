// On a real API server as the management cluster, with the rights of deploy/management-cluster.yaml and no controllers.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ClusterApiSettings } from '@tideline/api/node-scaler';
import { silentTelemetry } from '@tideline/telemetry';
import * as capi from '@tideline/test/node-provider';
import { startCluster, tempDir, type Cluster } from '@tideline/test/stack';
import { systemClock } from '@tideline/timing';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { openProvider, type NodeProvider } from '../index.ts';

const DELETE = 'cluster.x-k8s.io/delete-machine';
const CAPACITY = 'capacity.cluster-autoscaler.kubernetes.io';

describe.each(capi.clusterApiReleases())('Cluster API %j', (release) => {
  const isCurrent = release.version === 'v1beta2';
  const root = tempDir('management');
  let cluster: Cluster;
  let objects: capi.ClusterApiObjects;
  let accounts: Record<'observer' | 'actuator', string>;

  function mount(directory: string, kubeconfig: string) {
    mkdirSync(join(root, directory), { recursive: true });
    writeFileSync(join(root, directory, 'kubeconfig'), kubeconfig);
  }

  beforeAll(async () => {
    cluster = await startCluster({ crds: false });
    await capi.defineClusterApi(cluster, release.version, release.folder);
    objects = capi.clusterApiObjects(cluster, release);
    accounts = await capi.managementAccounts(cluster);
    mount('actuator', accounts.actuator);
  });
  afterAll(() => cluster.stop());

  function open(pool: Partial<ClusterApiSettings>, directory = 'actuator') {
    let skippedMs = 0;
    const clock = { ...systemClock, monotonic: () => systemClock.monotonic() + skippedMs };
    const provider = openProvider(
      { clusterApi: { namespace: 'default', managementCluster: { directory }, ...pool } },
      // The cluster that the nodes join is not asked anything.
      { kube: undefined, clock, telemetry: silentTelemetry() },
      { nodeProviderTlsDir: root },
    );
    onTestFinished(() => provider.close());
    return { ...provider, skip: (ms: number) => (skippedMs += ms) };
  }

  async function deploymentOf(name: string, options?: capi.PoolOptions) {
    const pool = await objects.addPool('MachineDeployment', name, options);
    return { pool, provider: open({ machineDeployment: name }) };
  }

  /** A MachinePool with the two instances `cloud://NAME-a` and `-b`, which have joined. */
  async function machinePoolOf(name: string, infrastructure: string, withMachines: boolean) {
    const names = [`${name}-a`, `${name}-b`];
    const spec = { replicas: 2, providerIDList: names.map((each) => `cloud://${each}`) };
    const pool = await objects.addPool('MachinePool', name, { infrastructure, spec });
    await objects.setStatus('MachinePool', name, { nodeRefs: names.map((each) => ({ name: each })) });
    if (withMachines) for (const each of names) await objects.addMachine(pool, each, `cloud://${each}`);
    return open({ machinePool: name });
  }

  /** Removes the instances at those places, as if their Nodes were drained. */
  async function remove(
    provider: NodeProvider,
    places: number[],
    { unfilled = 0, here = true, removed = [], strangers = [] } = {},
  ) {
    const { size: from, instances } = await provider.read();
    const machines = places.map((place) => ({ instance: instances[place], node: here ? {} : undefined }));
    const onDeleted = () => Promise.resolve();
    await provider.remove({ from, machines, unfilled, strangers, removed: new Set(removed), onDeleted }, {});
  }

  const markOf = async (name: string) => (await objects.get('Machine', name)).metadata.annotations?.[DELETE];

  describe('a MachineDeployment', () => {
    it('grows once, and loses the Machine that was chosen', async () => {
      const { pool, provider } = await deploymentOf('plain');
      await provider.grow(0, 2, {});
      await expect(provider.grow(0, 2, {})).rejects.toMatchObject({ code: 'Stale' });
      for (const name of ['plain-a', 'plain-b']) await objects.addMachine(pool, name, `cloud://${name}`);
      await objects.setStatus('Machine', 'plain-a', { nodeRef: { name: 'ip-10-0-0-1' } });
      await remove(provider, [1]);
      expect([await markOf('plain-a'), await markOf('plain-b')]).toEqual([undefined, 'tideline']);
      expect(await provider.read()).toEqual({
        size: 1,
        instances: [{ id: 'plain-a', providerId: 'cloud://plain-a', joined: true }],
      });
    });

    it('goes on scaling while only its rollouts are paused', async () => {
      const { provider } = await deploymentOf('held', { spec: { paused: true } });
      await provider.grow(0, 1, {});
      expect(await provider.read()).toMatchObject({ size: 1, paused: undefined });
    });
  });

  describe.each([
    ['MachineDeployment', 'machineDeployment', 'deployment'],
    ['MachinePool', 'machinePool', 'pool'],
  ] as const)('a %s that would ignore or undo a size', (kind, field, word) => {
    async function expectRefused(name: string, why: RegExp, lift: () => Promise<unknown>) {
      const provider = open({ [field]: name });
      expect((await provider.read()).paused).toMatch(why);
      await expect(provider.grow(1, 2, {})).rejects.toThrow(why);
      await expect(remove(provider, [], { unfilled: 1 })).rejects.toThrow(why);
      await lift();
      await provider.grow(1, 2, {});
    }

    it('is left alone while its Cluster is paused', async () => {
      const name = `still-${word}`;
      const pause = (paused: boolean) => objects.patch('Cluster', name, { spec: { paused } });
      await objects.addPool(kind, name, { spec: { replicas: 1 } });
      await pause(true);
      await expectRefused(name, /Cluster still-\w+ is paused/, () => pause(false));
    });

    it.each([
      ['cluster.x-k8s.io/paused', /is paused by the annotation/],
      ...(kind === 'MachinePool' ? [['cluster.x-k8s.io/replicas-managed-by', /follows another autoscaler/]] : []),
    ])('is left alone under the annotation %s', async (key, why) => {
      const name = `${key.split('/')[1]}-${word}`;
      await objects.addPool(kind, name, { metadata: { annotations: { [key]: '' } }, spec: { replicas: 1 } });
      await expectRefused(name, why, () => objects.patch(kind, name, { metadata: { annotations: null } }));
    });

    it("is left alone while the Cluster's topology gives its replicas, even zero", async () => {
      const name = `class-${word}`;
      const labels = { [`topology.cluster.x-k8s.io/${word}-name`]: 'workers' };
      await objects.addPool(kind, name, { metadata: { labels }, spec: { replicas: 1 } });
      const dictate = (replicas?: number) => {
        const entries = [
          { name: 'other', class: 'worker', replicas: 3 },
          { name: 'workers', class: 'worker', replicas },
        ];
        const ofClass = isCurrent ? { classRef: { name: 'standard' } } : { class: 'standard' };
        const topology = { ...ofClass, version: 'v1.34.0', workers: { [`${field}s`]: entries } };
        return objects.patch('Cluster', name, { spec: { topology } });
      };
      await dictate(0);
      await expectRefused(name, /remove replicas from the entry "workers" of its spec.topology/, () => dictate());
    });
  });

  describe('a MachinePool', () => {
    it('loses one Machine where its infrastructure provider honors the annotation', async () => {
      const provider = await machinePoolOf('azure', 'AzureMachinePool', true);
      await remove(provider, [1]);
      expect(await markOf('azure-b')).toBe('tideline');
      expect(await provider.read()).toMatchObject({ size: 1, instances: [{ id: 'azure-a' }], indivisible: undefined });
    });

    it.each([
      ['aws', 'AWSMachinePool', true, /AWSMachinePool is not known to honor/],
      ['bare', 'AzureMachinePool', false, /instances without a Machine/],
    ])('shrinks only to zero otherwise: %s', async (name, infrastructure, withMachines, why) => {
      const provider = await machinePoolOf(name, infrastructure, withMachines);
      const { instances, indivisible } = await provider.read();
      expect(instances.map(({ providerId }) => providerId)).toEqual([`cloud://${name}-a`, `cloud://${name}-b`]);
      expect(indivisible).toMatch(why);
      await expect(remove(provider, [0])).rejects.toThrow(why);
      await expect(remove(provider, [0], { unfilled: 1 })).rejects.toMatchObject({ code: 'Stale' });
      await provider.grow(2, 3, {});
      await remove(provider, [], { unfilled: 1 });
      await remove(provider, [0, 1]);
      expect(await provider.read()).toMatchObject({ size: 0, instances: [] });
    });

    it("takes the operator's word that the annotation is honored", async () => {
      await machinePoolOf('vouched', 'OtherMachinePool', true);
      await remove(open({ machinePool: 'vouched', honorsDeleteMachine: true }), [0]);
      expect(await markOf('vouched-a')).toBe('tideline');
    });

    it('goes to zero past instances that were removed and are still listed', async () => {
      const provider = await machinePoolOf('lingering', 'AWSMachinePool', false);
      await remove(provider, [0], { unfilled: 1, removed: ['cloud://lingering-b'] });
      expect((await provider.read()).size).toBe(0);
    });

    it('withdraws no request while a new Node may be its own', async () => {
      await objects.addPool('MachinePool', 'unlisted', { spec: { replicas: 1 } });
      const provider = open({ machinePool: 'unlisted' });
      const node = (name: string, minutes: number, annotations = {}) => ({
        metadata: { name, annotations, creationTimestamp: new Date(Date.now() - minutes * 60_000).toISOString() },
      });
      const others = [node('old', 16), node('claimed', 0, { 'cluster.x-k8s.io/cluster-name': 'prod' })];
      const withdraw = (strangers: object[]) => remove(provider, [], { unfilled: 1, strangers });
      await expect(withdraw([...others, node('new', 3)])).rejects.toThrow(/new Node new may be/);
      await withdraw(others);
    });

    it("is not emptied when its Nodes are another cluster's", async () => {
      const provider = await machinePoolOf('foreign', 'AWSMachinePool', false);
      expect((await provider.read()).instances).toMatchObject([{ joined: true }, { joined: true }]);
      await objects.setStatus('MachinePool', 'foreign', { nodeRefs: [{ name: 'foreign-a' }] });
      await expect(remove(provider, [0, 1], { here: false })).rejects.toThrow(/not in this cluster/);
    });

    it('finds its own Machines when its name is too long for their label', async () => {
      const name = 'long-'.repeat(13) + 'name';
      const { metadata } = await objects.addPool('MachinePool', 'short', { spec: { replicas: 1 } });
      const { apiVersion, kind, spec } = await objects.get('MachinePool', 'short');
      const long = await cluster.create({ apiVersion, kind, metadata: { name }, spec });
      await objects.addMachine({ kind, metadata }, 'of-short');
      await objects.addMachine({ kind, metadata: { name: 'hashed', uid: long.metadata.uid } }, 'of-long');
      expect((await open({ machinePool: name }).read()).instances).toMatchObject([{ id: 'of-long' }]);
    });
  });

  describe('failure', () => {
    const legacy = (report: object) => (isCurrent ? { deprecated: { v1beta1: report } } : report);
    const current = (report: object) => (isCurrent ? report : { v1beta2: report });
    const lasting = (type: string, status: string, reason: string, message: string) => ({
      conditions: [{ type, status, reason, message, lastTransitionTime: '2020-01-01T00:00:00Z' }],
    });

    it("is a Machine's own when it has one", async () => {
      const statuses = {
        booting: current(lasting('InfrastructureReady', 'False', 'NotReady', 'not provisioned')),
        final: legacy({ failureMessage: 'bad image' }),
        retrying: current(lasting('InfrastructureReady', 'False', 'InstanceProvisionFailed', 'no capacity')),
      };
      const { pool, provider } = await deploymentOf('failing', { spec: { replicas: 3 } });
      for (const [name, status] of Object.entries(statuses)) {
        await objects.addMachine(pool, name);
        await objects.setStatus('Machine', name, status);
      }
      const errors = (await provider.read()).instances.map(({ error }) => error);
      expect(errors).toEqual([undefined, 'bad image', 'InstanceProvisionFailed: no capacity']);
    });

    it.each([
      ['MachineDeployment', 'blocked', current(lasting('ScalingUp', 'True', 'ScalingUp', 'It is blocked by quota'))],
      ['MachineDeployment', 'unmade', legacy(lasting('MachineSetReady', 'False', 'MachineCreationFailed', 'quota'))],
      ['MachinePool', 'refused', legacy(lasting('InfrastructureReady', 'False', 'ASGProvisionFailed', 'quota'))],
    ])("is the %s's while machines are missing: %s", async (kind, name, status) => {
      await objects.addPool(kind, name);
      await objects.setStatus(kind, name, status);
      const provider = open(kind === 'MachinePool' ? { machinePool: name } : { machineDeployment: name });
      expect((await provider.read()).failure).toBeUndefined();
      await provider.grow(0, 1, {});
      expect((await provider.read()).failure).toMatch(/quota/);
    });
  });

  describe('the description of a node', () => {
    it('comes from the machine template, under the annotations', async () => {
      const annotations = {
        [`${CAPACITY}/memory`]: '15Gi',
        [`${CAPACITY}/cpu`]: '0',
        [`${CAPACITY}/maxPods`]: 'plenty',
        [`${CAPACITY}/ephemeral-disk`]: '100G',
        [`${CAPACITY}/gpu-type`]: 'nvidia.com/gpu',
        [`${CAPACITY}/gpu-count`]: '2',
        [`${CAPACITY}/labels`]: 'pool=gpu,nonsense,kubernetes.io/os=windows',
        [`${CAPACITY}/taints`]: 'gpu=yes:NoSchedule,spot:NoExecute,nonsense',
      };
      const propagated = { 'node-role.kubernetes.io/worker': '', 'a.node.cluster.x-k8s.io/size': 'large' };
      const machineLabels = { ...propagated, team: 'a', 'mynode.cluster.x-k8s.io/size': 'b' };
      const { provider } = await deploymentOf('described', { metadata: { annotations }, machineLabels });
      const nodeInfo = { architecture: 'arm64', operatingSystem: 'linux' };
      await objects.setTemplate('described', { capacity: { cpu: 4, memory: '16Gi' }, nodeInfo });
      expect((await provider.read()).template).toEqual({
        labels: { ...propagated, pool: 'gpu', 'kubernetes.io/arch': 'arm64', 'kubernetes.io/os': 'windows' },
        taints: [
          { key: 'gpu', value: 'yes', effect: 'NoSchedule' },
          { key: 'spot', value: '', effect: 'NoExecute' },
        ],
        allocatable: { cpu: 4, memory: 15 * 2 ** 30, 'ephemeral-storage': 1e11, 'nvidia.com/gpu': 2 },
      });
    });

    // Taints came with Cluster API 1.12.
    if (isCurrent)
      it('has the taints that Machines keep on their Nodes', async () => {
        const taints = [
          { key: 'kept', effect: 'NoSchedule', propagation: 'Always' },
          { key: 'preparing', effect: 'NoSchedule', propagation: 'OnInitialization' },
        ];
        const { provider } = await deploymentOf('tainted', { machineSpec: { taints } });
        expect((await provider.read()).template.taints).toEqual([{ key: 'kept', value: '', effect: 'NoSchedule' }]);
      });

    it.each([
      ['AzureMachinePool', { 'node-role.kubernetes.io/worker': '' }],
      ['AWSManagedMachinePool', undefined],
    ])(
      "has a MachinePool's labels only if it is known to have Machines, even while one lags: %s",
      async (kind, labels) => {
        const name = kind.toLowerCase();
        const [spec, machineLabels] = [
          { replicas: 1, providerIDList: ['new'] },
          { 'node-role.kubernetes.io/worker': '' },
        ];
        await objects.addPool('MachinePool', name, { infrastructure: kind, spec, machineLabels });
        expect((await open({ machinePool: name }).read()).template?.labels).toEqual(labels);
      },
    );

    it('is read once a minute, and kept while it cannot be read', async () => {
      const { provider } = await deploymentOf('cached');
      const cpuAfter = async (ms: number) => {
        provider.skip(ms);
        return (await provider.read()).template?.allocatable.cpu;
      };
      expect(await cpuAfter(0)).toBeUndefined();
      await objects.setTemplate('cached', { capacity: { cpu: '2' } });
      expect([await cpuAfter(0), await cpuAfter(60_000)]).toEqual([undefined, 2]);
      await cluster.delete('infrastructure.cluster.x-k8s.io/v1/TestMachineTemplate', 'cached');
      expect(await cpuAfter(60_000)).toBe(2);
    });
  });

  it("follows the operator's kubeconfig as it comes, changes and goes", async () => {
    await objects.addPool('MachineDeployment', 'rotated');
    const provider = open({ machineDeployment: 'rotated' }, 'hub');
    await expect(provider.read()).rejects.toThrow(/cannot use the kubeconfig of management cluster hub: ENOENT/);
    mount('hub', 'token: [s3cret');
    await expect(provider.read()).rejects.toThrow(/^cannot use the kubeconfig(?!.*s3cret)/s);
    mount('hub', accounts.observer);
    expect((await provider.read()).size).toBe(0);
    await expect(provider.grow(0, 1, {})).rejects.toThrow(/^management cluster hub: .*forbidden/);
    mount('hub', accounts.actuator);
    await provider.grow(0, 1, {});
    rmSync(join(root, 'hub'), { recursive: true });
    await expect(provider.read()).rejects.toThrow(/ENOENT/);
  });
});

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NodeActionType } from '@tideline/contracts/nodes';
import type { NodeScaler } from '@tideline/api/node-scaler';
import { connectKube, type Kube } from '@tideline/kube';
import { silentTelemetry } from '@tideline/telemetry';
import { defineClusterApi, startSimulatedProvider, type SimulatedProvider } from '@tideline/test/node-provider';
import { makeCertificates } from '@tideline/test/servers';
import { eventually, startCluster, startKubelet, tempDir, type Cluster, type Kubelet } from '@tideline/test/stack';
import { systemClock } from '@tideline/timing';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { createNodeScalerKind } from './index.ts';

const { MOVE, STEER, PROVISION, RELEASE, TEARDOWN, UNCORDON } = NodeActionType;
const CAPI = 'cluster.x-k8s.io/v1beta1';
const tlsRoot = tempDir('providers');

let cluster: Cluster;
let kubelet: Kubelet;
let provider: SimulatedProvider;
let kube: Kube;
let kind: ReturnType<typeof createNodeScalerKind>;

beforeAll(async () => {
  cluster = await startCluster();
  kubelet = await startKubelet(cluster, { nodes: ['outsider'] });
  provider = await startSimulatedProvider(kubelet);
  const shared = { clock: systemClock, telemetry: silentTelemetry() };
  kube = await connectKube({ ...shared, kubeconfig: cluster.kubeconfig, env: {} });
  kind = createNodeScalerKind({ ...shared, kube, namespace: undefined }, { nodeProviderTlsDir: tlsRoot });
  await defineClusterApi(cluster, 'v1beta1');
});

afterAll(async () => {
  kind.close?.();
  await Promise.all([kube.close(), provider.stop(), kubelet.stop()]);
  await cluster.stop();
});

async function actorFor(name: string, spec: object) {
  const scaler = await cluster.apply<NodeScaler>({
    apiVersion: 'tideline.dev/v1alpha1',
    kind: 'NodeScaler',
    metadata: { name },
    spec,
  });
  return (type: NodeActionType, from: number, to: number, ...[instances = [], move]: [string[]?, object?]) =>
    kind.apply(scaler, { case: 'nodes', value: { type, from, to, instances, claimSequence: 0, nodes: [], move } }, {});
}

async function poolOf(name: string, size: number, spec: object = {}) {
  const group = provider.addGroup(name);
  const act = await actorFor(name, {
    ...spec,
    provider: { externalGrpc: { address: provider.address, nodeGroup: name } },
  });
  if (size > 0) await act(PROVISION, 0, size);
  await eventually(() => [...group.machines.values()].every(Boolean));
  const [node = ''] = group.machines.keys();
  return { group, act, node, ids: [`simulated://${node}`] };
}

const podOn = (nodeName: string, metadata: object = {}) =>
  cluster.create({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: nodeName, ...metadata },
    spec: { nodeName, containers: [{ name: 'a', image: 'a' }] },
  });
const isCordoned = async (node: string) => (await cluster.get('Node', node)).spec.unschedulable === true;

describe('buying', () => {
  it('happens once when two actuators get the same decision', async () => {
    const { act, group } = await poolOf('twice', 0);
    const outcomes = await Promise.allSettled([act(PROVISION, 0, 2), act(PROVISION, 0, 2)]);
    expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    await expect(act(PROVISION, 0, 2)).rejects.toMatchObject({ code: 'Stale' });
    expect(group.machines.size).toBe(2);
  });

  it('stops at maxNodes, whatever was decided', async () => {
    const { act, group } = await poolOf('greedy', 0, { maxNodes: 2 });
    await expect(act(PROVISION, 0, 3)).rejects.toMatchObject({ code: 'OutOfBounds' });
    expect(group.calls).toEqual([]);
  });

  it("uses the operator's files for mutual TLS", async () => {
    const { files, pem } = await makeCertificates();
    const secure = await startSimulatedProvider(kubelet, {
      caFile: files.ca,
      certFile: files.serverCert,
      keyFile: files.serverKey,
    });
    onTestFinished(() => secure.stop());
    const group = secure.addGroup('secure', { stillborn: true });
    const externalGrpc = { address: secure.address, nodeGroup: 'secure', tls: { directory: 'cloud' } };
    const act = await actorFor('secure', { provider: { externalGrpc } });
    await expect(act(PROVISION, 0, 1)).rejects.toThrow(/cannot use the TLS files .*cloud/);

    mkdirSync(join(tlsRoot, 'cloud'));
    for (const [name, text] of Object.entries({ 'ca.crt': pem.ca, 'tls.crt': pem.cert, 'tls.key': pem.key }))
      writeFileSync(join(tlsRoot, 'cloud', name), text);
    await act(PROVISION, 0, 1);
    expect(group.machines.size).toBe(1);
  });
});

describe('removing', () => {
  it('cordons, then evicts what an excluded owner left there, then deletes', async () => {
    const { act, node, ids, group } = await poolOf('steps', 1, {
      exclude: { selectors: [{ matchLabels: { chore: 'yes' } }] },
    });
    const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } };
    const job = await cluster.create({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: 'chore', labels: { chore: 'yes' } },
      spec: { template },
    });
    await podOn(node, {
      ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name: 'chore', uid: job.metadata.uid }],
    });
    await act(TEARDOWN, 1, 0, ids);
    expect(await isCordoned(node)).toBe(true);
    expect((await cluster.get('Pod', node)).metadata.deletionTimestamp).toBeUndefined();
    await act(TEARDOWN, 1, 0, ids);
    expect(group.machines.size).toBe(1);
    await eventually(async () => !(await cluster.find('Pod', node)));
    await act(TEARDOWN, 1, 0, ids);
    expect(group.machines.size).toBe(0);
  });

  it('looks again after the cordon, and leaves work that has arrived', async () => {
    const { act, node, ids, group } = await poolOf('raced', 1);
    await act(RELEASE, 1, 0, ids);
    await podOn(node);
    await expect(act(RELEASE, 1, 0, ids)).rejects.toThrow(/is at work on/);
    await act(UNCORDON, 1, 1, ids);
    expect([await isCordoned(node), group.machines.size]).toEqual([false, 1]);
  });

  it('marks a deleted Node even when the provider then refuses to withdraw a request', async () => {
    const { act, node, ids, group } = await poolOf('lingering', 1);
    group.slowToDelete = true;
    await act(RELEASE, 1, 0, ids);
    group.unfilled = 1;
    await expect(act(TEARDOWN, 2, 0, ids)).rejects.toThrow(/would delete listed machines/);
    expect((await cluster.get('Node', node)).metadata.annotations).toHaveProperty(['tideline.dev/removed']);
    group.lingering.clear();
    await act(TEARDOWN, 1, 0);
    expect(group.unfilled).toBe(0);
  });

  it('is called off when its NodeScaler is deleted', async () => {
    const [gone, staying] = [await poolOf('gone', 1), await poolOf('staying', 1)];
    for (const { act, ids } of [gone, staying]) await act(RELEASE, 1, 0, ids);
    await cluster.delete('NodeScaler', 'gone');
    await eventually(async () => !(await isCordoned(gone.node)));
    expect(await isCordoned(staying.node)).toBe(true);
  });

  it("does not lift someone else's cordon", async () => {
    const { act, node, ids } = await poolOf('cordoned', 1);
    await cluster.patch('Node', node, { spec: { unschedulable: true } });
    await act(RELEASE, 1, 0, ids);
    await act(UNCORDON, 1, 1, ids);
    expect(await isCordoned(node)).toBe(true);
  });

  it("touches no node that is not the pool's, is marked, or is needed for minNodes", async () => {
    const { act, node, ids } = await poolOf('guarded', 2, { minNodes: 1 });
    await expect(act(RELEASE, 2, 1, ['outsider'])).rejects.toThrow(/not one of the pool's/);
    await expect(act(RELEASE, 2, 1)).rejects.toMatchObject({ code: 'Stale' });
    await expect(act(TEARDOWN, 2, 0, ids)).rejects.toMatchObject({ code: 'OutOfBounds' });
    await cluster.patch('Node', node, {
      metadata: { annotations: { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' } },
    });
    await expect(act(RELEASE, 2, 1, ids)).rejects.toThrow(/marked as not to be removed/);
    expect([await isCordoned(node), await isCordoned('outsider')]).toEqual([false, false]);
  });

  it('does not take a Node with an unexpected providerID for a machine that never joined', async () => {
    const { act, group } = await poolOf('renamed', 0);
    group.stillborn = true;
    await act(PROVISION, 0, 1);
    const [node = ''] = group.machines.keys();
    await kubelet.addNode(node, { providerId: 'other://spelling' });
    await expect(act(RELEASE, 1, 0, [`simulated://${node}`])).rejects.toThrow(/no instance has its providerID/);
  });
});

describe('moving', () => {
  const ownedBy = (kind: string, name: string) => ({
    labels: { 'pod-template-hash': 'abc' },
    ownerReferences: [{ apiVersion: 'apps/v1', kind, name, uid: name, controller: true }],
  });

  it('is refused, like steering, for a pool that does not consolidate', async () => {
    const { act, ids } = await poolOf('unasked', 1);
    for (const type of [MOVE, STEER]) await expect(act(type, 1, 1, ids)).rejects.toThrow(/does not consolidate/);
  });

  it.each([
    ['job', ownedBy('Job', 'once'), /nothing would make/],
    ['bare', {}, /nothing would make/],
    ['busy', { ...ownedBy('ReplicaSet', 'web-abc'), annotations: { busy: 'yes' } }, /has become busy/],
    [
      'timed',
      { ...ownedBy('ReplicaSet', 'web-abc'), annotations: { 'karpenter.sh/do-not-disrupt': '1h' } },
      /not to be removed/,
    ],
  ])('evicts no %s pod, whatever was decided', async (name, metadata, refusal) => {
    const { act, node, ids } = await poolOf(name, 1, { consolidation: {} });
    await act(MOVE, 1, 1, ids);
    await podOn(node, metadata);
    await expect(act(MOVE, 1, 1, ids, { pod: `default/${node}`, busyAnnotation: 'busy' })).rejects.toThrow(refusal);
    expect((await cluster.get('Pod', node)).metadata.deletionTimestamp).toBeUndefined();
  });

  it('leaves no replaced pod running when its ReplicaSet has gone', async () => {
    const { act, node, ids } = await poolOf('orphaned', 1, { consolidation: {} });
    await podOn(node, ownedBy('ReplicaSet', 'web-abc'));
    await act(MOVE, 1, 1, ids);
    await act(MOVE, 1, 1, ids, { pod: `default/${node}`, replace: true });
    await act(UNCORDON, 1, 1, ids);
    await eventually(async () => !(await cluster.find('Pod', node)));
  });
});

describe('Cluster API, while its controllers lag', () => {
  async function deploymentOf(name: string, machines: { metadata?: object; status?: object }[]) {
    await cluster.create({
      apiVersion: CAPI,
      kind: 'MachineDeployment',
      metadata: { name },
      spec: { replicas: machines.length },
    });
    for (const [index, { metadata, status }] of machines.entries()) {
      const labels = { 'cluster.x-k8s.io/deployment-name': name };
      await cluster.create({
        apiVersion: CAPI,
        kind: 'Machine',
        metadata: { name: `${name}-${String(index)}`, labels, ...metadata },
        status,
      });
    }
    return actorFor(name, { provider: { clusterApi: { namespace: 'default', machineDeployment: name } } });
  }

  it('lowers the replicas once for a Machine, and takes its mark back when it is spared', async () => {
    const act = await deploymentOf('once', [{}, {}]);
    const mark = async () =>
      (await cluster.get(`${CAPI}/Machine`, 'once-1')).metadata.annotations?.['cluster.x-k8s.io/delete-machine'];
    await act(RELEASE, 2, 1, ['once-1']);
    await expect(act(RELEASE, 1, 0, ['once-1'])).rejects.toMatchObject({ code: 'Stale' });
    expect([(await cluster.get(`${CAPI}/MachineDeployment`, 'once')).spec.replicas, await mark()]).toEqual([
      1,
      'tideline',
    ]);
    await act(PROVISION, 1, 2);
    await act(UNCORDON, 2, 2, ['once-1']);
    expect(await mark()).toBeUndefined();
  });

  it.each([
    [
      'rollout',
      {
        metadata: {
          ownerReferences: [{ apiVersion: CAPI, kind: 'MachineSet', name: 'new', uid: 'new', controller: true }],
        },
      },
      /rolling out/,
    ],
    ['marked', { metadata: { annotations: { 'cluster.x-k8s.io/delete-machine': 'yes' } } }, /someone else's/],
  ])('removes nothing when another Machine might go instead: %s', async (name, other, message) => {
    const act = await deploymentOf(name, [{}, other]);
    await expect(act(RELEASE, 2, 1, [`${name}-0`])).rejects.toThrow(message);
  });

  it('leaves a Machine whose Node is in another cluster', async () => {
    const act = await deploymentOf('remote', [{ status: { nodeRef: { name: 'far-away' } } }]);
    await expect(act(TEARDOWN, 1, 0, ['remote-0'])).rejects.toThrow(/not in this cluster/);
  });
});

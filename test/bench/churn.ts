import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { POLICY_KINDS } from '@tideline/api/registry';
import type { PolicyStatus } from '@tideline/api/schema';
import { ObserverService } from '@tideline/contracts/observer';
import { createClient } from '@tideline/rpc';
import { startSimulatedProvider, type SimulatedProvider } from '../node-provider/index.ts';
import { eventually, startGateway, startKubelet, startTideline, tempDir } from '../stack/index.ts';
import type { Kubelet, Namespace, Service } from '../stack/index.ts';
import { tenantObjects, type Churned, type Servers } from './churn-manifests.ts';
import type { Rig } from './fleet.ts';
import { MODES, withRig } from './installations.ts';
import type { Settings } from './settings.ts';
import { printTable } from './statistics.ts';
import { FOOTPRINT_ENV, footprintOf, residentMiB } from './usage.ts';

const PERIODS = 12;
/** A tenant is edited once this many newer ones have come, and deleted after twice as many. */
const HALF_LIFE = 3;
const GATEWAY = { host: '127.0.23.1', published: '198.51.100.9' };
const CLUSTER = {
  crds: ['deploy/crds', 'deploy/keda-crds'],
  controllerManager: { controllers: ['namespace'] },
  scheduler: true,
};

interface Stage extends Rig {
  servers: Servers;
  provider: SimulatedProvider;
  kubelet: Kubelet;
  push(namespace: string, name: string): Promise<unknown>;
  /** The kinds of which a policy has been seen Ready, so that a run which serves none cannot pass as flat. */
  served: Set<string>;
}

interface Tenant {
  namespace: Namespace;
  objects: Churned[];
}

async function create(stage: Stage): Promise<Tenant> {
  const namespace = await stage.cluster.newNamespace('t');
  const { name: id } = namespace;
  const objects = tenantObjects(id, stage.servers);
  stage.provider.addGroup(id, { node: { labels: { pool: id }, taints: [{ key: 'pool', effect: 'NoSchedule' }] } });
  await stage.redis.client.rpush(id, 'message', 'message');
  for (const { manifest } of objects) await namespace.create(manifest);
  await stage.push(id, id);
  return { namespace, objects };
}

async function edit({ served, redis }: Stage, { namespace, objects }: Tenant): Promise<void> {
  await redis.client.lpop(namespace.name);
  for (const { manifest, edit: spec } of objects) {
    if (!spec) continue;
    const { kind, metadata } = manifest;
    const { status } = await namespace.patch<{ status?: PolicyStatus }>(kind, metadata.name, { spec });
    if (status?.conditions?.some((one) => one.type === 'Ready' && one.status === 'True')) served.add(kind);
  }
}

/** Deletes the policies first, or leaves them to the namespace's deletion. */
async function remove(stage: Stage, { namespace, objects }: Tenant, oneByOne: boolean): Promise<void> {
  const clusterWide = POLICY_KINDS.filter(({ namespaced }) => !namespaced).map(({ kind }) => kind);
  for (const { manifest, edit: isPolicy } of objects)
    if (oneByOne ? isPolicy : clusterWide.includes(manifest.kind))
      await namespace.delete(manifest.kind, manifest.metadata.name);
  await stage.cluster.delete('Namespace', namespace.name);
  await stage.redis.client.del(namespace.name);
  for (const node of stage.kubelet.nodes()) if (node.startsWith(namespace.name)) await stage.kubelet.removeNode(node);
}

async function churn(stage: Stage, services: Service[], { churnMinutes, churnRate }: Settings): Promise<number[][]> {
  const alive: Tenant[] = [];
  const rows: number[][] = [];
  let [tenants, policies] = [0, 0];
  async function cycle(): Promise<void> {
    const tenant = await create(stage);
    policies += tenant.objects.filter((object) => object.edit).length;
    alive.unshift(tenant);
    if (alive[HALF_LIFE]) await edit(stage, alive[HALF_LIFE]);
    for (const oldest of alive.splice(2 * HALF_LIFE)) await remove(stage, oldest, tenants % 2 === 0);
  }
  const startMs = performance.now();
  for (let period = 1; period <= PERIODS; period++) {
    const minute = (period * churnMinutes) / PERIODS;
    for (; performance.now() < startMs + minute * 60_000; tenants++)
      await Promise.all([cycle(), sleep(60_000 / churnRate)]);
    const heaps = await Promise.all(services.map(async (service) => (await footprintOf(service)).heapMiB));
    rows.push([
      minute,
      tenants,
      policies,
      ...heaps,
      residentMiB(services.slice(0, 1).map(({ process }) => process.pid)),
    ]);
    console.error(
      rows
        .at(-1)
        ?.map((value) => value.toFixed(1))
        .join(' '),
    );
  }
  return rows;
}

/** Tenants with a policy of every kind come, are edited and go, each in a new namespace and under new names. */
export async function benchChurn(settings: Settings): Promise<void> {
  const answer = { waiting: 1, status: 'success', data: { resultType: 'scalar', result: [0, '1'] } };
  const web = createServer((_request, response) =>
    response.setHeader('content-type', 'application/json').end(JSON.stringify(answer)),
  );
  await once(web.listen(0, '127.0.0.1'), 'listening');
  await withRig(async (rig) => {
    const { cluster } = rig;
    const kubelet = await startKubelet(cluster);
    const provider = await startSimulatedProvider(kubelet);
    const args = ['--keda=manage', '--history', join(tempDir('history'), 'history.db')];
    const tideline = await startTideline({ cluster, args, env: FOOTPRINT_ENV });
    const gateway = await startGateway(GATEWAY.host, GATEWAY.published, { cluster, env: FOOTPRINT_ENV });
    const observer = createClient(ObserverService, { address: tideline.observer.address });
    const origin = `http://127.0.0.1:${(web.address() as AddressInfo).port}`;
    const stage: Stage = {
      ...{ ...rig, kubelet, provider, served: new Set() },
      servers: { redis: rig.redis.address, web: origin, nodeProvider: provider.address },
      push: (namespace, name) => eventually(() => observer.pushValues({ values: [{ namespace, name, value: 1 }] })),
    };
    const rows = await churn(stage, [tideline.observer, gateway], settings);
    await Promise.all([tideline.stop(), gateway.stop(), provider.stop(), kubelet.stop()]);
    const head = ['Minute', 'Namespaces so far', 'Policies so far', 'Heap, MiB', "The gateway's", 'Memory, MiB'];
    printTable(`Churn of every kind, ${MODES.run}`, head, rows);
    const unserved = POLICY_KINDS.filter(({ kind }) => !stage.served.has(kind)).map(({ kind }) => kind);
    if (unserved.length > 0) throw new Error(`never Ready: ${unserved.join(', ')}`);
  }, CLUSTER);
  web.close().closeAllConnections();
}

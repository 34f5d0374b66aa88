import type { ClusterApiSettings } from '@tideline/api/node-scaler';
import type { Instance } from '@tideline/workloads/nodes';
import type { CallOptions } from '@tideline/kube';
import type { NodeProvider, PoolReading, ProviderSetup } from '../provider.ts';
import { createTemplateCache, type Template } from '../template.ts';
import { failureOf } from './failure.ts';
import { mountedCluster, ownCluster } from './management-cluster.ts';
import { infrastructureOf, type Infrastructure, type Machine } from './objects.ts';
import { grow, remove, spare, type Target } from './resize.ts';
import { honorsDeletion, snapshotOf } from './snapshot.ts';
import { describeNode, readInfrastructure } from './template.ts';

function instanceOf({ metadata, spec, status }: Machine, nowMs: number): Instance {
  const providerId = spec?.providerID;
  const joined = status?.nodeRef !== undefined;
  // Two clusters may each have a Node of one name, so the name serves only when there is no id.
  const nodeName = providerId ? undefined : status?.nodeRef?.name;
  return { id: metadata.name, providerId, nodeName, joined, error: joined ? undefined : failureOf(status, nowMs) };
}

function readingOf({ pool, size, staying, bare, paused, indivisible, nowMs }: Target): PoolReading {
  // A MachinePool does not say which of its instances each Node is.
  const joined = (pool.status?.nodeRefs?.length ?? 0) >= (pool.spec?.providerIDList?.length ?? 0);
  const instances = [
    ...staying.map((machine) => instanceOf(machine, nowMs)),
    ...bare.map((id) => ({ id, providerId: id, nodeName: undefined, joined, error: undefined })),
  ];
  const failure = instances.length < size ? failureOf(pool.status, nowMs) : undefined;
  return { size, instances, paused, indivisible, failure };
}

/** Drives a MachineDeployment or a MachinePool. */
export function createClusterApiProvider(settings: ClusterApiSettings, setup: ProviderSetup): NodeProvider {
  const { namespace, managementCluster } = settings;
  const cluster = managementCluster ? mountedCluster(managementCluster.directory, setup) : ownCluster(setup);
  const cached = createTemplateCache<Infrastructure>(setup);

  function withTarget<T>(call: CallOptions, work: (target: Target) => Promise<T>): Promise<T> {
    return cluster.using(async (kube) => {
      const snapshot = await snapshotOf(kube, settings, call);
      return work({ ...snapshot, kube, call, nowMs: setup.clock.now() });
    });
  }

  async function readTemplate({ kube, pool }: Target): Promise<Template | undefined> {
    const reference = infrastructureOf(pool);
    const infrastructure =
      reference &&
      (await cached(`${reference.kind} ${namespace}/${reference.name}`, () =>
        readInfrastructure(kube, namespace, reference),
      ));
    return describeNode(pool, infrastructure ?? {}, honorsDeletion(pool, settings));
  }

  return {
    listsDeleted: settings.machinePool !== undefined,
    read: (call = {}) =>
      withTarget(call, async (target) => ({
        ...readingOf(target),
        template: setup.withTemplate ? await readTemplate(target) : undefined,
      })),
    grow: (from, to, call) => withTarget(call, (target) => grow(target, from, to)),
    remove: (removal, call) => withTarget(call, (target) => remove(target, removal)),
    spare: (instances, call) => withTarget(call, (target) => spare(target, instances)),
    close: () => {
      cluster.close();
    },
  };
}

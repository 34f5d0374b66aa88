import type { ClusterApiSettings } from '@tideline/api/node-scaler';
import type { Instance } from '@tideline/workloads/nodes';
import { hasStatus, type CallOptions, type KubeClient, type KubeObject, type Resource } from '@tideline/kube';
import { ProviderError, type NodeProvider } from './provider.ts';

const VERSIONS = ['cluster.x-k8s.io/v1beta2', 'cluster.x-k8s.io/v1beta1'];
const DELETE_ANNOTATION = 'cluster.x-k8s.io/delete-machine';
const DEPLOYMENT_LABEL = 'cluster.x-k8s.io/deployment-name';
const OUR_MARK = 'tideline';

interface Scale extends KubeObject {
  spec?: { replicas?: number };
  status?: { selector?: string };
}

interface Machine extends KubeObject {
  spec?: { providerID?: string };
  status?: { phase?: string; failureMessage?: string; nodeRef?: { name: string } };
}

interface Snapshot {
  resources: { deployments: Resource; machines: Resource };
  resourceVersion: string;
  size: number;
  /** The Machines that are not on their way out. */
  staying: Machine[];
}

const markOf = (machine: Machine): string | undefined => machine.metadata.annotations?.[DELETE_ANNOTATION];

function instanceOf({ metadata, spec, status = {} }: Machine): Instance {
  const error = status.failureMessage ?? (status.phase === 'Failed' ? 'its Machine has failed' : undefined);
  const nodeName = status.nodeRef?.name;
  return { id: metadata.name, providerId: spec?.providerID, nodeName, joined: nodeName !== undefined, error };
}

// Lowering the replicas deletes whichever Machine Cluster API ranks first, so that must be the drained one.
function checkChoiceIsOurs(staying: Machine[], chosen: Set<string>): void {
  const refuse = (why: string): never => {
    throw new ProviderError(
      'ProviderRefused',
      `${why}, so Cluster API might delete another Machine than the drained one`,
    );
  };
  const sets = new Set(staying.map(({ metadata }) => metadata.ownerReferences?.find((owner) => owner.controller)?.uid));
  if (sets.size > 1 && chosen.size < staying.length) refuse('the MachineDeployment is rolling out');
  const marked = staying.find(
    (machine) => !chosen.has(machine.metadata.name) && (markOf(machine) ?? OUR_MARK) !== OUR_MARK,
  );
  if (marked) refuse(`Machine ${marked.metadata.name} has someone else's ${DELETE_ANNOTATION} annotation`);
}

async function snapshotOf(kube: KubeClient, settings: ClusterApiSettings, call: CallOptions = {}): Promise<Snapshot> {
  const { namespace, machineDeployment: name } = settings;
  let deployments: Resource | undefined;
  for (const version of VERSIONS) deployments ??= await kube.discover(version, 'MachineDeployment');
  if (!deployments) throw new ProviderError('ProviderRefused', `this cluster serves neither ${VERSIONS.join(' nor ')}`);
  const scale = await kube.get<Scale>(deployments, { namespace, name }, { ...call, subresource: 'scale' });
  if (!scale) throw new ProviderError('ProviderRefused', `there is no MachineDeployment ${namespace}/${name}`);

  const machines = { apiVersion: deployments.apiVersion, kind: 'Machine', plural: 'machines', namespaced: true };
  const selector = scale.status?.selector ?? '';
  const labelSelector = selector === '' ? `${DEPLOYMENT_LABEL}=${name}` : selector;
  const listed = await kube.list<Machine>(machines, { namespace, labelSelector }, call);
  const live = listed.filter(({ metadata }) => !metadata.deletionTimestamp);
  const size = scale.spec?.replicas ?? 0;
  // Between a lowered count and the deletion, the marked Machines are as good as gone.
  const going = new Set(
    live.filter((machine) => markOf(machine) !== undefined).slice(0, Math.max(0, live.length - size)),
  );
  const staying = live.filter((machine) => !going.has(machine));
  return { resources: { deployments, machines }, resourceVersion: scale.metadata.resourceVersion, size, staying };
}

/** Drives a MachineDeployment. Each write sets an absolute count by compare-and-swap, so none can apply twice. */
export function createClusterApiProvider(kube: KubeClient, settings: ClusterApiSettings): NodeProvider {
  const { namespace, machineDeployment: name } = settings;

  async function snapshotAt(size: number, call: CallOptions): Promise<Snapshot> {
    const snapshot = await snapshotOf(kube, settings, call);
    if (snapshot.size !== size) throw new ProviderError('Stale', 'the MachineDeployment has been scaled since');
    return snapshot;
  }

  async function scaleTo({ resources, resourceVersion }: Snapshot, replicas: number, call: CallOptions): Promise<void> {
    const patch = { metadata: { resourceVersion }, spec: { replicas } };
    try {
      await kube.patch(resources.deployments, { namespace, name }, patch, { ...call, subresource: 'scale' });
    } catch (error) {
      throw hasStatus(error, 409) ? new ProviderError('Stale', 'the MachineDeployment has changed since') : error;
    }
  }

  async function setMark(resource: Resource, machine: Machine, wanted: boolean, call: CallOptions): Promise<void> {
    if (markOf(machine) !== (wanted ? undefined : OUR_MARK)) return;
    const annotations = { [DELETE_ANNOTATION]: wanted ? OUR_MARK : null };
    await kube.patch(resource, machine.metadata, { metadata: { annotations } }, call);
  }

  return {
    listsDeleted: false,
    async read(call) {
      const { size, staying } = await snapshotOf(kube, settings, call);
      return { size, instances: staying.map(instanceOf) };
    },
    grow: async (from, to, call) => scaleTo(await snapshotAt(from, call), to, call),
    async remove({ from, machines, unfilled, onDeleted }, call) {
      const snapshot = await snapshotAt(from, call);
      const { staying, resources } = snapshot;
      const chosen = new Set(machines.map(({ instance }) => instance.id));
      const present = staying.filter(({ metadata }) => chosen.has(metadata.name)).length;
      if (present < chosen.size || staying.length > from - unfilled) {
        throw new ProviderError('Stale', "the MachineDeployment's Machines have changed since");
      }
      checkChoiceIsOurs(staying, chosen);
      for (const machine of staying)
        await setMark(resources.machines, machine, chosen.has(machine.metadata.name), call);
      await scaleTo(snapshot, from - chosen.size - unfilled, call);
      await onDeleted();
    },
    async spare(instances, call) {
      const { staying, resources } = await snapshotOf(kube, settings, call);
      const spared = staying.filter(({ metadata }) => instances.some(({ id }) => id === metadata.name));
      for (const machine of spared) await setMark(resources.machines, machine, false, call);
    },
    close: () => undefined,
  };
}

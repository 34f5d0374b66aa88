import type { Plain } from '@tideline/contracts';
import type { NodeTaint } from '@tideline/contracts/nodes';
import type { KubeClient } from '@tideline/kube';
import { TEMPLATE_TIMEOUT_MS, templateOf, type Template } from '../template.ts';
import type { Infrastructure, InfrastructureRef, Pool } from './objects.ts';

type Strings = Record<string, string>;

const CAPACITY = 'capacity.cluster-autoscaler.kubernetes.io/';
const RESOURCE_ANNOTATIONS = { cpu: 'cpu', memory: 'memory', 'ephemeral-storage': 'ephemeral-disk', pods: 'maxPods' };
// The labels that Cluster API copies from a Machine to its Node.
const PROPAGATED =
  /^(node-role\.kubernetes\.io|([^/]+\.)?(node-restriction\.kubernetes\.io|node\.cluster\.x-k8s\.io))(\/|$)/;
const LABEL = /^([^=]+)=(.*)$/;
const TAINT = /^([^=:]+)(?:=([^=:]*))?:(\w+)$/;

/** The entries of a comma-separated annotation that have the pattern's form. */
function entriesOf({ metadata }: Pool, name: string, pattern: RegExp): string[][] {
  const entries = metadata.annotations?.[CAPACITY + name]?.split(',') ?? [];
  return entries.map((entry) => pattern.exec(entry.trim())?.slice(1)).filter((match) => match !== undefined);
}

function labelsOf(pool: Pool, { status }: Infrastructure, hasMachines: boolean): Strings {
  const { architecture, operatingSystem } = status?.nodeInfo ?? {};
  const ofMachines = Object.entries(pool.spec?.template?.metadata?.labels ?? {});
  return {
    ...(architecture && { 'kubernetes.io/arch': architecture }),
    ...(operatingSystem && { 'kubernetes.io/os': operatingSystem }),
    ...Object.fromEntries(ofMachines.filter(([key]) => hasMachines && PROPAGATED.test(key))),
    ...Object.fromEntries(entriesOf(pool, 'labels', LABEL).map(([key = '', value = '']) => [key, value])),
  };
}

function taintsOf(pool: Pool): Plain<NodeTaint>[] {
  // A taint that is only set at first is there to be lifted once the node is prepared.
  const lasting = (pool.spec?.template?.spec?.taints ?? []).filter((each) => each.propagation !== 'OnInitialization');
  const taints = [
    ...lasting.map(({ key, value = '', effect }) => ({ key, value, effect })),
    ...entriesOf(pool, 'taints', TAINT).map(([key = '', value = '', effect = '']) => ({ key, value, effect })),
  ];
  return [...new Map(taints.map((taint) => [`${taint.key}:${taint.effect}`, taint])).values()];
}

function annotatedCapacityOf({ metadata: { annotations = {} } }: Pool): Strings {
  const device = annotations[`${CAPACITY}gpu-type`];
  const names = Object.entries({ ...RESOURCE_ANNOTATIONS, ...(device && { [device]: 'gpu-count' }) });
  const quantities = names.map(([resource, name]) => [resource, annotations[CAPACITY + name] ?? ''] as const);
  // Cluster Autoscaler, whose annotations these are, takes zero for not set.
  return Object.fromEntries(quantities.filter(([, quantity]) => quantity !== '' && quantity !== '0'));
}

/** What the pool's objects say of a new node. The annotations win. */
export function describeNode(pool: Pool, infrastructure: Infrastructure, hasMachines: boolean): Template | undefined {
  const capacity = { ...infrastructure.status?.capacity, ...annotatedCapacityOf(pool) };
  return templateOf(labelsOf(pool, infrastructure, hasMachines), taintsOf(pool), capacity);
}

/** The versions in which a reference may be served, the preferred one first. */
async function versionsOf(kube: KubeClient, { apiVersion, apiGroup = '' }: InfrastructureRef): Promise<string[]> {
  if (apiVersion) return [apiVersion];
  const { versions = [] } = await kube.request<{ versions?: { groupVersion: string }[] }>(
    { method: 'GET', path: `/apis/${encodeURIComponent(apiGroup)}`, label: 'discovery' },
    { timeoutMs: TEMPLATE_TIMEOUT_MS },
  );
  return versions.map(({ groupVersion }) => groupVersion);
}

export async function readInfrastructure(
  kube: KubeClient,
  namespace: string,
  reference: InfrastructureRef,
): Promise<Infrastructure> {
  const { kind, name } = reference;
  for (const version of await versionsOf(kube, reference)) {
    const resource = await kube.discover(version, kind);
    if (!resource) continue;
    const found = await kube.get<Infrastructure>(resource, { namespace, name }, { timeoutMs: TEMPLATE_TIMEOUT_MS });
    if (found) return found;
  }
  throw new Error(`there is no ${kind} ${namespace}/${name}`);
}

import type { Plain } from '@tideline/contracts';
import type { PodShape } from '@tideline/contracts/nodes';
import { amountsOf, type Amounts, type Quantities } from '@tideline/api/quantity';
import type { Expression } from './selector.ts';
import { rulesOf, unmodelledAffinityIn, type Rule, type Ruled, type TopologySpec } from './topology.ts';

interface Container {
  restartPolicy?: string;
  resources?: { requests?: Quantities; limits?: Quantities };
  ports?: { hostPort?: number; containerPort?: number; protocol?: string }[];
}

/** The parts of a PodSpec that decide where a pod can run. */
export interface PodSpec extends TopologySpec {
  nodeName?: string;
  schedulerName?: string;
  restartPolicy?: string;
  resourceClaims?: unknown[];
  volumes?: { name: string; persistentVolumeClaim?: { claimName: string } }[];
  hostNetwork?: boolean;
  schedulingGates?: unknown[];
  containers?: Container[];
  initContainers?: Container[];
  overhead?: Quantities;
  resources?: { requests?: Quantities };
  nodeSelector?: Record<string, string>;
  tolerations?: { key?: string; operator?: string; value?: string; effect?: string }[];
  affinity?: TopologySpec['affinity'] & {
    nodeAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: { nodeSelectorTerms: SelectorTerm[] } };
  };
}

export interface SelectorTerm {
  matchExpressions?: Expression[];
  matchFields?: Expression[];
}

/** What a pod takes from whichever node it is on. */
export interface Footprint {
  requests: Amounts;
  rules: Rule[];
  hostPorts: string[];
  /** The names of its PersistentVolumeClaims. */
  claims: string[];
}

/** Which nodes a pod accepts. */
export type Constraints = Pick<Plain<PodShape>, 'terms' | 'tolerations'>;

export const HOSTNAME = 'kubernetes.io/hostname';

export function addTo(total: Amounts, more: Amounts): Amounts {
  for (const name in more) total[name] = (total[name] ?? 0) + (more[name] ?? 0);
  return total;
}

export function raiseTo(peak: Amounts, other: Amounts): Amounts {
  for (const name in other) peak[name] = Math.max(peak[name] ?? 0, other[name] ?? 0);
  return peak;
}

// The scheduler's sum: an init container runs alone, beside the sidecars that started before it.
function totalOf(spec: PodSpec, of: (container: Container) => Amounts): Amounts {
  const running: Amounts = {};
  const peak: Amounts = {};
  for (const container of spec.initContainers ?? []) {
    if (container.restartPolicy === 'Always') addTo(running, of(container));
    else raiseTo(peak, addTo(of(container), running));
  }
  for (const container of spec.containers ?? []) addTo(running, of(container));
  return raiseTo(peak, running);
}

export function requestsOf(spec: PodSpec): Amounts {
  // In a template, a limit has not yet been copied to its missing request.
  const containers = totalOf(spec, ({ resources }) => amountsOf({ ...resources?.limits, ...resources?.requests }));
  return addTo({ ...containers, ...amountsOf(spec.resources?.requests), pods: 1 }, amountsOf(spec.overhead));
}

export function limitsOf(spec: PodSpec): Amounts {
  return totalOf(spec, ({ resources }) => amountsOf(resources?.limits));
}

export function footprintOf(spec: PodSpec, pod: Ruled): Footprint {
  const sidecars = spec.initContainers?.filter(({ restartPolicy }) => restartPolicy === 'Always') ?? [];
  const hostPorts = [...sidecars, ...(spec.containers ?? [])]
    .flatMap((container) => container.ports ?? [])
    .flatMap(({ hostPort, containerPort, protocol = 'TCP' }) => {
      const port = spec.hostNetwork ? containerPort : hostPort;
      return port ? [`${protocol}/${String(port)}`] : [];
    });
  const claims = spec.volumes?.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []) ?? [];
  return { requests: requestsOf(spec), rules: rulesOf(spec, pod), hostPorts, claims };
}

export function termOf({ matchExpressions = [], matchFields = [] }: SelectorTerm): Constraints['terms'][number] {
  // The only field that can be matched is the node's name.
  const expressions = [...matchExpressions, ...matchFields.map((field) => ({ ...field, key: HOSTNAME }))];
  return { requirements: expressions.map(({ key, operator, values = [] }) => ({ key, operator, values })) };
}

export function constraintsOf(spec: PodSpec): Constraints {
  const selector = Object.entries(spec.nodeSelector ?? {}).map(([key, value]) => ({
    key,
    operator: 'In',
    values: [value],
  }));
  const affinity = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const terms = (affinity ?? [{}]).map((term) => ({ requirements: [...selector, ...termOf(term).requirements] }));
  const tolerations = (spec.tolerations ?? [])
    // Admission adds these two to every pod, which would tell a pod from its template for no purpose.
    .filter(({ key }) => key !== 'node.kubernetes.io/not-ready' && key !== 'node.kubernetes.io/unreachable')
    .map(({ key = '', operator, value = '', effect = '' }) => ({
      key,
      effect,
      value: operator === 'Exists' ? undefined : value,
    }));
  return { terms: terms.filter((term) => term.requirements.length > 0), tolerations };
}

/** Volumes that can be had on any node, or whose nodes are read from their claims. */
const PORTABLE_VOLUMES = [
  'persistentVolumeClaim',
  'configMap',
  'secret',
  'downwardAPI',
  'projected',
  'emptyDir',
  'nfs',
  'image',
];

/** What decides where the pod can run, and is not modelled. It completes "a pod of this workload …". */
export function unmodelledIn(spec: PodSpec, safeToEvict: boolean): string | undefined {
  const { schedulerName = 'default-scheduler', volumes = [] } = spec;
  if (schedulerName !== 'default-scheduler') return `uses the scheduler ${schedulerName}, which is not modelled`;
  if (spec.resourceClaims?.length) return 'has resource claims, which are not modelled';
  const known = safeToEvict ? [...PORTABLE_VOLUMES, 'hostPath', 'csi'] : PORTABLE_VOLUMES;
  const type = volumes.flatMap((volume) => Object.keys(volume)).find((key) => key !== 'name' && !known.includes(key));
  return type === undefined ? unmodelledAffinityIn(spec) : `has a volume of the type ${type}, which is not modelled`;
}

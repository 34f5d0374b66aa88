import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { KubeError, type Resource } from '@tideline/kube';
import { load } from 'js-yaml';
import type { Json, Manifest } from './storage.ts';

/** A kind that the server serves. */
export interface ServedResource extends Resource {
  status?: boolean;
  /** Where `/scale` finds its fields, as in a CRD. */
  scale?: { specReplicasPath: string; statusReplicasPath: string; labelSelectorPath?: string };
  /** Whether it has a `metadata.generation`. */
  generation?: boolean;
  schema?: Json;
}

const WORKLOAD = {
  status: true,
  generation: true,
  scale: {
    specReplicasPath: '.spec.replicas',
    statusReplicasPath: '.status.replicas',
    labelSelectorPath: '.spec.selector',
  },
};

function builtIn(apiVersion: string, kind: string, traits: Partial<ServedResource> = {}): ServedResource {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true, ...traits };
}

export const BUILT_IN: ServedResource[] = [
  ...['Secret', 'ConfigMap', 'ServiceAccount', 'Event', 'LimitRange'].map((kind) => builtIn('v1', kind)),
  ...['Pod', 'Service', 'ResourceQuota', 'PersistentVolumeClaim'].map((kind) => builtIn('v1', kind, { status: true })),
  ...['Node', 'Namespace', 'PersistentVolume'].map((kind) => builtIn('v1', kind, { status: true, namespaced: false })),
  ...['Deployment', 'StatefulSet', 'ReplicaSet'].map((kind) => builtIn('apps/v1', kind, WORKLOAD)),
  builtIn('apps/v1', 'DaemonSet', { status: true, generation: true }),
  ...['Job', 'CronJob'].map((kind) => builtIn('batch/v1', kind, { status: true, generation: true })),
  builtIn('autoscaling/v2', 'HorizontalPodAutoscaler', { status: true }),
  builtIn('policy/v1', 'PodDisruptionBudget', { status: true, generation: true }),
  builtIn('coordination.k8s.io/v1', 'Lease'),
  builtIn('storage.k8s.io/v1', 'CSINode', { namespaced: false }),
  builtIn('discovery.k8s.io/v1', 'EndpointSlice', { generation: true }),
  builtIn('apiextensions.k8s.io/v1', 'CustomResourceDefinition', { namespaced: false }),
];

export const collectionOf = ({ apiVersion, plural }: Resource): string => `${apiVersion}/${plural}`;

/** The CustomResourceDefinitions in a folder. */
export function readDefinitions(folder: string): Manifest[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith('.yaml') && name !== 'kustomization.yaml')
    .map((name) => load(readFileSync(join(folder, name), 'utf8')) as Manifest);
}

/** Each version is a collection of its own: nothing is converted. */
export function resourcesOf({ spec }: Manifest): ServedResource[] {
  return (spec.versions as Json[]).map(({ name, subresources, schema }) => ({
    apiVersion: `${spec.group}/${name}`,
    kind: spec.names.kind,
    plural: spec.names.plural,
    namespaced: spec.scope === 'Namespaced',
    generation: true,
    status: subresources?.status !== undefined,
    scale: subresources?.scale,
    schema: schema?.openAPIV3Schema,
  }));
}

export function discoveryOf(resources: ServedResource[]): Json {
  const entries = resources.flatMap(({ plural, kind, namespaced, status, scale }) => [
    { name: plural, kind, namespaced },
    ...(scale ? [{ name: `${plural}/scale`, kind: 'Scale', namespaced }] : []),
    ...(status ? [{ name: `${plural}/status`, kind, namespaced }] : []),
  ]);
  return { kind: 'APIResourceList', resources: entries };
}

export const isMap = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const TYPE_CHECKS: Record<string, (value: unknown) => boolean> = {
  object: isMap,
  array: Array.isArray,
  integer: Number.isInteger,
};

function invalid(path: string, why: string): never {
  throw new KubeError(422, 'Invalid', `${path.slice(1)}: ${why}`);
}

function checkValue(value: unknown, schema: Json, path: string): void {
  const { type, minimum = -Infinity, maximum = Infinity, maxLength, maxItems } = schema;
  if (type && !(TYPE_CHECKS[type]?.(value) ?? typeof value === type)) invalid(path, `must be of type ${type}`);
  if (schema.enum && !schema.enum.includes(value)) invalid(path, `Unsupported value: ${String(value)}`);
  checkRange(value, { minimum, maximum, longest: maxLength ?? maxItems }, path);
}

function checkRange(value: unknown, { minimum, maximum, longest = Infinity }: Json, path: string): void {
  if (typeof value === 'number' && (value < minimum || value > maximum)) invalid(path, 'out of range');
  if ((typeof value === 'string' || Array.isArray(value)) && [...value].length > longest) invalid(path, 'Too long');
}

/** Prunes, defaults and checks a value by a CRD's schema. Patterns and CEL rules are not checked. */
export function conform(value: unknown, schema: Json, path = ''): unknown {
  checkValue(value, schema, path);
  if (Array.isArray(value)) return value.map((item, index) => conform(item, schema.items ?? {}, `${path}[${index}]`));
  return isMap(value) && schema.type ? conformFields(value, schema, path) : value;
}

function conformFields(value: Json, schema: Json, path: string): Json {
  const { properties = {}, required = [], additionalProperties: others } = schema;
  const unknown = schema['x-kubernetes-preserve-unknown-fields'] ? {} : undefined;
  const result: Json = {};
  for (const name of new Set([...Object.keys(value), ...Object.keys(properties)])) {
    const field: Json | undefined = properties[name] ?? others ?? unknown;
    const given: unknown = value[name] ?? field?.default;
    if (field && given !== undefined) result[name] = conform(given, field, `${path}.${name}`);
  }
  const missing = (required as string[]).find((name) => !(name in result));
  return missing ? invalid(`${path}.${missing}`, 'Required value') : result;
}

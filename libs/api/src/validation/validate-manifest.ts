import type { z } from 'zod';
import { autoscalerKind } from '../autoscaler/index.ts';
import { budgetKind, budgetMistakes, budgetWarnings, clusterBudgetKind, type BudgetSpec } from '../budget/index.ts';
import {
  isRecord,
  API_VERSION,
  structuralSchemaOf,
  type KindDefinition,
  type StructuralSchema,
} from '../schema/index.ts';
import { jobScalerKind } from '../job-scaler/index.ts';
import { nodeScalerKind } from '../node-scaler/index.ts';
import { reservationKind } from '../reservation/index.ts';
import { identityNeeds, signalWarnings, type WarnedPolicy } from '../signal/index.ts';
import { sleepScheduleKind } from '../sleep-schedule/index.ts';
import { workerKind } from '../worker/index.ts';
import { coreFindings, quietHoursFindings } from './core-checks.ts';
import { hasFindingWithin, type Finding } from './finding.ts';
import { metadataSchema } from './metadata.ts';
import { prune } from './prune.ts';
import { ruleFindings } from './rules.ts';
import { shapeFindings } from './shape.ts';
import { suggest } from './suggest.ts';

export const KINDS: readonly KindDefinition[] = [
  autoscalerKind,
  jobScalerKind,
  reservationKind,
  workerKind,
  nodeScalerKind,
  sleepScheduleKind,
  budgetKind,
  clusterBudgetKind,
];

export interface Verdict {
  findings: Finding[];
  /** Settings that are valid, but may not do what their author expects. Only looked for when there are no findings. */
  warnings?: Finding[];
  /** The spec with its defaults. It has the kind's type only if there are no findings. */
  spec?: unknown;
}

interface Schemas {
  metadata: z.ZodType;
  spec: StructuralSchema;
  root: StructuralSchema;
}

// The API server's limit on a request.
const MAX_BYTES = 3 * 2 ** 20;
const schemas = new Map<KindDefinition, Schemas>();

function schemasOf(kind: KindDefinition): Schemas {
  const known = schemas.get(kind);
  if (known) return known;
  const [metadata, spec] = [metadataSchema(kind), structuralSchemaOf(kind.spec)];
  const properties = { apiVersion: {}, kind: {}, metadata: structuralSchemaOf(metadata), spec, status: {} };
  const made = { metadata, spec, root: { type: 'object', properties } };
  schemas.set(kind, made);
  return made;
}

function unknownKind(kind: string): Finding {
  const names = KINDS.map((known) => known.kind);
  const meant = suggest(kind, names);
  return {
    path: ['kind'],
    message: meant ? `unknown kind; did you mean ${meant}?` : `must be one of ${names.join(', ')}`,
  };
}

const isBudget = (kind: string): boolean => kind === budgetKind.kind || kind === clusterBudgetKind.kind;

async function policyFindings({ kind }: KindDefinition, spec: unknown, known: Finding[]): Promise<Finding[]> {
  if (!isRecord(spec)) return [];
  if (isBudget(kind)) return known.length === 0 ? budgetMistakes(spec as BudgetSpec) : [];
  if (kind === nodeScalerKind.kind) return quietHoursFindings(spec.consolidation, known);
  if (kind === 'Worker')
    return isRecord(spec.autoscale) ? coreFindings(spec.autoscale, ['spec', 'autoscale'], 'replicas', known) : [];
  return coreFindings(spec, ['spec'], kind === 'JobScaler' ? 'jobs' : 'replicas', known);
}

function warningsOf({ kind }: KindDefinition, spec: unknown): Finding[] {
  if (isBudget(kind)) return budgetWarnings(spec as BudgetSpec);
  const isWorker = kind === 'Worker';
  const policy = isWorker ? (spec as { autoscale?: WarnedPolicy }).autoscale : (spec as WarnedPolicy);
  const base = isWorker ? ['spec', 'autoscale'] : ['spec'];
  const notYetAllowed = identityNeeds(policy ?? {}).filter(({ from }) => from === 'operator');
  return [...signalWarnings(policy ?? {}), ...notYetAllowed].map(({ path, message }) => ({
    path: [...base, ...path],
    message,
  }));
}

async function check(object: Record<string, unknown>, kind: KindDefinition): Promise<Verdict> {
  const schema = schemasOf(kind);
  const findings: Finding[] = [];
  if (object.apiVersion !== API_VERSION) findings.push({ path: ['apiVersion'], message: `must be ${API_VERSION}` });
  const { metadata = {}, spec } = prune(object, schema.root, [], findings) as Record<string, unknown>;
  const shape = [
    ...shapeFindings(schema.metadata, metadata, ['metadata']),
    ...shapeFindings(kind.spec, spec, ['spec']),
  ];
  const rules = ruleFindings(spec, schema.spec, shape).filter(
    ({ path }) => !shape.some((found) => found.path.length === path.length && hasFindingWithin([found], path)),
  );
  const core = await policyFindings(kind, spec, [...shape, ...rules]);
  const all = [...findings, ...shape, ...rules, ...core];
  return { findings: all, warnings: all.length === 0 ? warningsOf(kind, spec) : [], spec };
}

/** Every mistake that the API server or the decider would find. Undefined for an object that is not Tideline's. */
export async function validateManifest(object: Record<string, unknown>): Promise<Verdict | undefined> {
  const kind = KINDS.find((known) => known.kind === object.kind);
  const { apiVersion } = object;
  // A mistaken group, or none at all, must not let a policy pass unchecked.
  const claimed =
    typeof apiVersion === 'string' && apiVersion.includes('/') ? /^tideline\b/i.test(apiVersion) : undefined;
  if (!(claimed ?? kind)) return undefined;
  if (!kind) return { findings: [unknownKind(String(object.kind))] };
  if (JSON.stringify(object).length > MAX_BYTES)
    return { findings: [{ path: [], message: "it is larger than the API server's limit of 3 MiB" }] };
  return check(object, kind);
}

import type { Plain } from '@tideline/contracts';
import type { NodeTemplate } from '@tideline/contracts/nodes';
import { amountsOf, type Quantities } from '@tideline/api/quantity';
import type { PolicyMetadata } from '@tideline/api/schema';
import { DRAINING_ANNOTATION, DRAINING_TAINT, keptUntilMs, REMOVED_ANNOTATION, STEERED_TAINT } from './marks.ts';
import { conditionOf, type RawCondition } from './unit.ts';

export interface RawNode {
  metadata: PolicyMetadata;
  spec?: { providerID?: string; unschedulable?: boolean; taints?: { key: string; value?: string; effect: string }[] };
  status?: { conditions?: RawCondition[]; allocatable?: Quantities };
}

export interface NodeRecord {
  name: string;
  providerId: string | undefined;
  createdAtMs: number;
  ready: boolean;
  readyChangedAtMs: number;
  cordoned: boolean;
  draining: boolean;
  drainingAtMs: number | undefined;
  steered: boolean;
  removed: boolean;
  keptUntilMs: number;
  template: Plain<NodeTemplate>;
}

function marksOf({ metadata, spec }: RawNode): Pick<NodeRecord, 'cordoned' | 'draining' | 'drainingAtMs' | 'steered'> {
  const hasTaint = (key: string): boolean => spec?.taints?.some((taint) => taint.key === key) ?? false;
  const closed = spec?.unschedulable === true || hasTaint(DRAINING_TAINT);
  const mark = closed ? metadata.annotations?.[DRAINING_ANNOTATION] : undefined;
  return {
    cordoned: closed && mark === undefined,
    draining: mark !== undefined,
    drainingAtMs: Date.parse(mark?.split(' ')[0] ?? '') || undefined,
    steered: hasTaint(STEERED_TAINT),
  };
}

export function projectNode(node: RawNode): NodeRecord {
  const { metadata, spec: { providerID, taints = [] } = {}, status } = node;
  const { name, creationTimestamp, labels = {}, annotations = {} } = metadata;
  const ready = conditionOf(status, 'Ready');
  const createdAtMs = Date.parse(creationTimestamp);
  return {
    ...marksOf(node),
    name,
    providerId: providerID,
    createdAtMs,
    ready: ready?.status === 'True',
    readyChangedAtMs: Math.max(createdAtMs, Date.parse(ready?.lastTransitionTime ?? creationTimestamp)),
    removed: REMOVED_ANNOTATION in annotations || metadata.deletionTimestamp !== undefined,
    keptUntilMs: keptUntilMs(metadata),
    template: {
      labels,
      taints: taints.map(({ key, value = '', effect }) => ({ key, value, effect })),
      allocatable: amountsOf(status?.allocatable),
    },
  };
}

import type { Plain } from '@tideline/contracts';
import type { LabelRequirement, NodeTaint, NodeTemplate, NodeTerm, PodShape } from '@tideline/contracts/nodes';

export type Shape = Plain<PodShape>;
export type Amounts = Record<string, number>;
export type Template = Plain<NodeTemplate>;
type Requirement = Plain<LabelRequirement>;

export const ANY_SHAPE: Shape = { requests: {}, terms: [], tolerations: [], repels: [], matches: [], confines: [] };

/** Absorbs the rounding of fractional cores, so that ten pods of 100m fit one core. */
export const ROUNDING = 1e-9;

// Every node has these, so leaving one out of a description means "not known", not "none".
const UNIVERSAL_RESOURCES = new Set(['cpu', 'memory', 'ephemeral-storage', 'pods']);
const UNIVERSAL_LABELS = new Set([
  'kubernetes.io/os',
  'kubernetes.io/arch',
  'node.kubernetes.io/instance-type',
  'topology.kubernetes.io/region',
  'topology.kubernetes.io/zone',
]);

/** Whether a label's value, undefined when there is no such label, meets a selector's requirement. */
export function meetsRequirement({ operator, values }: Omit<Requirement, 'key'>, value: string | undefined): boolean {
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  switch (operator) {
    case 'In':
      return values.includes(value);
    case 'NotIn':
      return !values.includes(value);
    case 'Gt':
      return Number(value) > Number(values[0]);
    case 'Lt':
      return Number(value) < Number(values[0]);
    default:
      return operator === 'Exists';
  }
}

type Labels = Template['labels'];
type Holds = (requirement: Requirement, labels: Labels) => boolean;

const holdsOnNode: Holds = (requirement, labels) =>
  meetsRequirement(requirement, Object.hasOwn(labels, requirement.key) ? labels[requirement.key] : undefined);

/** For a node that is only described. A label that is left out matches if `isUnknown` says that it may be there. */
function holdsOnNewNode(isUnknown: (key: string) => boolean): Holds {
  return (requirement, labels) => {
    const { key, operator } = requirement;
    if (Object.hasOwn(labels, key)) return meetsRequirement(requirement, labels[key]);
    // A new node has a name, but not one that a pod could know.
    if (key === 'kubernetes.io/hostname') return operator === 'Exists' || operator === 'NotIn';
    return isUnknown(key) ? operator !== 'DoesNotExist' : meetsRequirement(requirement, undefined);
  };
}

const selectorHolds = holdsOnNewNode((key) => UNIVERSAL_LABELS.has(key));
// Storage drivers put zone labels of their own on nodes, which nobody lists.
const confineHolds = holdsOnNewNode(() => true);

/** A requirement that fails, if every term has one. */
function unmet(terms: Plain<NodeTerm>[], labels: Labels, holds: Holds): Requirement | undefined {
  const failing = terms.map((term) => term.requirements.find((requirement) => !holds(requirement, labels)));
  return failing.every(Boolean) ? failing[0] : undefined;
}

/** Whether a pod's selectors accept a node that exists. */
export function accepts(terms: Plain<NodeTerm>[], labels: Labels): boolean {
  return terms.length === 0 || !unmet(terms, labels, holdsOnNode);
}

export function untolerated(
  { tolerations }: Pick<Shape, 'tolerations'>,
  taints: Plain<NodeTaint>[],
): Plain<NodeTaint> | undefined {
  const isTolerated = (taint: Plain<NodeTaint>): boolean =>
    tolerations.some(
      ({ key, value, effect }) =>
        (!key || key === taint.key) && (!effect || effect === taint.effect) && (value ?? taint.value) === taint.value,
    );
  return taints.find((taint) => taint.effect !== 'PreferNoSchedule' && !isTolerated(taint));
}

/** Why a new node's labels or taints keep the pod off it, if they do. */
function barrier(shape: Shape, { labels, taints }: Template): string | undefined {
  const needed =
    unmet(shape.terms, labels, selectorHolds) ??
    shape.confines.map(({ terms }) => unmet(terms, labels, confineHolds)).find(Boolean);
  if (needed) {
    const wanted = `${needed.key} ${needed.operator} ${needed.values.join(', ')}`.trim();
    return `it needs a node with ${wanted}, which node.labels does not give`;
  }
  const taint = untolerated(shape, taints);
  return taint && `it does not tolerate the taint ${taint.key}:${taint.effect}`;
}

/** A new node of a pool, once its DaemonSets' pods have arrived. */
export interface EmptyNode {
  template: Template;
  /** Whether its size is known. */
  sized: boolean;
  free: Amounts;
}

export function emptyNodeOf(template: Template, daemons: Shape[]): EmptyNode {
  const resident = daemons.filter((daemon) => !barrier(daemon, template));
  const free = Object.entries(template.allocatable).map(([name, amount]): [string, number] => [
    name,
    Math.max(0, amount - resident.reduce((sum, daemon) => sum + (daemon.requests[name] ?? 0), 0)),
  ]);
  return { template, sized: free.length > 0, free: Object.fromEntries(free) };
}

function amountText(name: string, amount: number): string {
  const inBytes = /^(memory|ephemeral-storage|hugepages-.*)$/.test(name);
  return inBytes ? `${String(Math.round(amount / 2 ** 20))}Mi` : String(Number(amount.toFixed(3)));
}

export interface Misfit {
  reason: string;
  /** The pod may run on the pool, but is larger than its nodes. */
  tooLarge: boolean;
}

/** Why not even an empty node could hold the pod, if it could not. */
export function misfit(shape: Shape, node: EmptyNode): Misfit | undefined {
  const barred = barrier(shape, node.template);
  if (barred) return { reason: barred, tooLarge: false };
  if (!node.sized) return undefined;
  for (const [name, amount] of Object.entries(shape.requests)) {
    const free = node.free[name] ?? (UNIVERSAL_RESOURCES.has(name) ? Infinity : 0);
    if (amount === 0 || free / amount + ROUNDING >= 1) continue;
    const reason = `it requests ${amountText(name, amount)} ${name}, and an empty node has ${amountText(name, free)}`;
    return { reason, tooLarge: true };
  }
  return undefined;
}

import type { Plain } from '@tideline/contracts';
import type { LabelRequirement, NodeTaint, NodeTemplate, PodShape } from '@tideline/contracts/nodes';

export type Shape = Plain<PodShape>;
export type Amounts = Record<string, number>;
type Template = Plain<NodeTemplate>;
type Requirement = Plain<LabelRequirement>;

export const ANY_SHAPE: Shape = { requests: {}, terms: [], tolerations: [], repels: [], matches: [] };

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

function holds(requirement: Requirement, labels: Template['labels']): boolean {
  const { key, operator } = requirement;
  if (Object.hasOwn(labels, key)) return meetsRequirement(requirement, labels[key]);
  // A new node has a name, but not one that a pod could know.
  if (key === 'kubernetes.io/hostname') return operator === 'Exists' || operator === 'NotIn';
  return UNIVERSAL_LABELS.has(key) ? operator !== 'DoesNotExist' : meetsRequirement(requirement, undefined);
}

function tolerates({ tolerations }: Shape, taint: Plain<NodeTaint>): boolean {
  return tolerations.some(
    ({ key, value, effect }) =>
      (!key || key === taint.key) && (!effect || effect === taint.effect) && (value ?? taint.value) === taint.value,
  );
}

/** Why the node's labels or taints keep the pod off it, if they do. */
function barrier(shape: Shape, node: Template): string | undefined {
  const unmet = shape.terms.map((term) => term.requirements.find((requirement) => !holds(requirement, node.labels)));
  if (unmet[0] && unmet.every(Boolean)) {
    const { key, operator, values } = unmet[0];
    const wanted = `${key} ${operator} ${values.join(', ')}`.trim();
    return `it needs a node with ${wanted}, which node.labels does not give`;
  }
  const taint = node.taints.find((each) => each.effect !== 'PreferNoSchedule' && !tolerates(shape, each));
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

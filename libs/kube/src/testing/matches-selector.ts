import type { LabelSelector, Requirement } from '../label-selector.ts';

/** What the API server should select, to check `selectorText` against. */
export function matchesSelector(selector: LabelSelector, labels: Record<string, string> | undefined = {}): boolean {
  const valueOf = (key: string): string | undefined => (Object.hasOwn(labels, key) ? labels[key] : undefined);
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => valueOf(key) === value) &&
    (selector.matchExpressions ?? []).every((requirement) => satisfies(requirement, valueOf(requirement.key)))
  );
}

function satisfies({ operator, values = [] }: Requirement, value: string | undefined): boolean {
  const listed = value !== undefined && values.includes(value);
  if (operator === 'In') return listed;
  if (operator === 'NotIn') return !listed;
  if (operator === 'Exists') return value !== undefined;
  return operator === 'DoesNotExist' && value === undefined;
}

import { meetsRequirement } from '@tideline/scaling/nodes';

export type Labels = Record<string, string>;

export interface Expression {
  key: string;
  operator: string;
  values?: string[] | undefined;
}

export interface LabelSelector {
  matchLabels?: Labels | undefined;
  matchExpressions?: Expression[] | undefined;
}

export function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: Labels): boolean {
  for (const key in matchLabels) if (labels[key] !== matchLabels[key]) return false;
  return matchExpressions.every(({ key, operator, values = [] }) =>
    meetsRequirement({ operator, values }, Object.hasOwn(labels, key) ? labels[key] : undefined),
  );
}

/** Some pods, by their labels. */
export interface PodSelector {
  id: string;
  selector: LabelSelector;
  /** Absent means every namespace. */
  namespaces: string[] | undefined;
}

// A selector is filed under one label that it requires, so each pod meets only those that might select it.
function indexKeysOf({
  selector: { matchLabels = {}, matchExpressions = [] },
  namespaces = [''],
}: PodSelector): string[] {
  const [label] = Object.entries(matchLabels);
  const among = matchExpressions.find(({ operator }) => operator === 'In');
  const labels = label ? [label.join('=')] : (among?.values?.map((value) => `${among.key}=${value}`) ?? ['']);
  // Several namespaces are checked one by one, so that the keys do not multiply.
  const scope = namespaces.length === 1 ? namespaces[0] : '';
  return labels.map((each) => `${scope ?? ''} ${each}`);
}

/** Finds, for any pod, the selectors that select it, in the order of their ids. */
export function indexSelectors<Selector extends PodSelector>(
  selectors: Iterable<Selector>,
): (pod: { namespace: string; labels: Labels }) => Selector[] {
  const filed = new Map<string, Selector[]>();
  const seen = new Set<string>();
  for (const selector of selectors) {
    if (seen.has(selector.id)) continue;
    seen.add(selector.id);
    for (const key of new Set(indexKeysOf(selector))) {
      if (!filed.get(key)?.push(selector)) filed.set(key, [selector]);
    }
  }
  return ({ namespace, labels }) => {
    if (filed.size === 0) return [];
    const found: Selector[] = [];
    for (const label of ['', ...Object.entries(labels).map((entry) => entry.join('='))]) {
      found.push(...(filed.get(`${namespace} ${label}`) ?? []), ...(filed.get(` ${label}`) ?? []));
    }
    return found
      .filter(({ namespaces, selector }) => (namespaces?.includes(namespace) ?? true) && selects(selector, labels))
      .sort((a, b) => (a.id < b.id ? -1 : 1));
  };
}

import { KubeError } from './kube-error.ts';

export interface LabelSelector {
  matchLabels?: Record<string, string> | undefined;
  matchExpressions?: Requirement[] | undefined;
}

export interface Requirement {
  key: string;
  /** In, NotIn, Exists or DoesNotExist. */
  operator: string;
  values?: string[] | undefined;
}

/** The selector as a query parameter. An empty one selects everything. */
export function selectorText({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const equalities = Object.entries(matchLabels).map(([key, value]) => `${word(key)}=${word(value)}`);
  return [...equalities, ...matchExpressions.map(requirementText)].join(',');
}

function requirementText({ key, operator, values = [] }: Requirement): string {
  if (operator === 'Exists') return word(key);
  if (operator === 'DoesNotExist') return `!${word(key)}`;
  if (operator === 'In' || operator === 'NotIn') {
    return `${word(key)} ${operator.toLowerCase()} (${values.map(word).join(',')})`;
  }
  throw new KubeError(400, 'BadRequest', `"${operator}" is not an operator: use In, NotIn, Exists or DoesNotExist`);
}

/** The selector syntax has no escapes, so text that would change its meaning is refused. */
function word(text: string): string {
  if (/^[\w./-]*$/.test(text)) return text;
  throw new KubeError(400, 'BadRequest', `"${text}" cannot be part of a label: use letters, digits, "-", "_" and "."`);
}

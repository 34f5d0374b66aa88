// Label selectors, as objects and as the text that the scale subresource gives.
import type { Expression, LabelSelector } from '../nodes/selector.ts';

export { selects, type Labels } from '../nodes/selector.ts';
export type { LabelSelector };

const REQUIREMENT = /^(!?)\s*([\w./-]+)\s*(?:(==?|!=)\s*([\w.-]*)|\s(in|notin)\s*\(([^)]*)\))?$/;

function expressionOf(text: string): Expression | undefined {
  const [, not, key, sign, value = '', word, list] = REQUIREMENT.exec(text.trim()) ?? [];
  if (!key) return undefined;
  const operator = sign ?? word;
  if (!operator) return { key, operator: not ? 'DoesNotExist' : 'Exists' };
  const values = list?.split(',').map((each) => each.trim()) ?? [value];
  return { key, operator: ['!=', 'notin'].includes(operator) ? 'NotIn' : 'In', values };
}

/** Undefined for a selector that is empty or not valid, which must select nothing. */
export function parseSelector(text: string): LabelSelector | undefined {
  const expressions = text.match(/(?:[^,(]|\([^)]*\)?)+/g)?.map(expressionOf);
  return expressions?.every((one) => one !== undefined) ? { matchExpressions: expressions } : undefined;
}

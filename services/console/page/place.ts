import type { Row } from '../src/replies.ts';

const FIELDS = ['view', 'namespace', 'search', 'state', 'policy'] as const;

/** All that the URL holds. An empty field is left out of it. */
export type Place = Record<(typeof FIELDS)[number], string>;

export function placeAt(query: string): Place {
  const parameters = new URLSearchParams(query);
  return Object.fromEntries(FIELDS.map((field) => [field, parameters.get(field) ?? ''])) as Place;
}

/** Relative, so that a proxy may serve the console under any path. */
export function hrefOf(place: Place): string {
  const query = new URLSearchParams(FIELDS.filter((field) => place[field]).map((field) => [field, place[field]]));
  return `./${query.size > 0 ? '?' : ''}${query.toString().replaceAll('%2F', '/')}`;
}

/** `Autoscaler/shop/mailer`, or `NodeScaler/pool`. */
export function idOf({ kind, namespace, name }: Row): string {
  return [kind, namespace, name].filter(Boolean).join('/');
}

export function policyOf(id: string): Pick<Row, 'kind' | 'namespace' | 'name'> {
  const [kind = '', ...rest] = id.split('/');
  return { kind, name: rest.pop() ?? '', namespace: rest.join('/') };
}

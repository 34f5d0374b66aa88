import type { CallOptions, Selection } from './client.ts';
import { collectionPath } from './paths.ts';
import type { Requester } from './requester.ts';
import type { Resource } from './resource.ts';

interface List<T> {
  metadata?: { resourceVersion?: string; continue?: string };
  items: T[] | null;
}

const PAGE_SIZE = '500';

/** The pages of one consistent snapshot. */
export async function* listPages<T>(
  request: Requester['request'],
  resource: Resource,
  { namespace, labelSelector, fieldSelector }: Selection,
  options?: CallOptions,
): AsyncIterable<{ items: T[]; resourceVersion: string }> {
  const path = collectionPath(resource, namespace);
  const type = { apiVersion: resource.apiVersion, kind: resource.kind };
  let next: string | undefined;
  do {
    const query = { labelSelector, fieldSelector, limit: PAGE_SIZE, continue: next };
    const page = await request<List<object>>({ method: 'GET', path, query, label: resource.plural }, options);
    // Lists of built-in kinds leave out each item's type, which gets and watches include.
    const items = (page.items ?? []).map((item) => Object.assign(item, type) as T);
    yield { items, resourceVersion: page.metadata?.resourceVersion ?? '' };
    next = page.metadata?.continue;
  } while (next);
}

import type { CallOptions, KubeClient, RawRequest, Selection } from './client.ts';
import { hasStatus } from './kube-error.ts';
import { listPages } from './list-pages.ts';
import { collectionPath, objectPath } from './paths.ts';
import type { Requester } from './requester.ts';
import type { ObjectName, Resource } from './resource.ts';

type Verbs = Pick<KubeClient, 'get' | 'list' | 'create' | 'replace' | 'patch' | 'apply' | 'delete'>;

export function createVerbs(request: Requester['request']): Verbs {
  async function call<T>(
    resource: Resource,
    name: ObjectName,
    rest: Omit<RawRequest, 'path'>,
    options: CallOptions = {},
  ): Promise<T> {
    const { subresource } = options;
    const label = subresource ? `${resource.plural}/${subresource}` : resource.plural;
    return request<T>({ ...rest, path: objectPath(resource, name, subresource), label }, options);
  }

  return {
    get: <T>(resource: Resource, name: ObjectName, options?: CallOptions) =>
      call<T>(resource, name, { method: 'GET' }, options).catch(whenMissing(undefined)),
    async list<T>(resource: Resource, selection: Selection, options?: CallOptions) {
      const all: T[][] = [];
      for await (const { items } of listPages<T>(request, resource, selection, options)) all.push(items);
      return all.flat();
    },
    async create<T>(resource: Resource, namespace: string | undefined, body: object, options?: CallOptions) {
      if (options?.subresource) {
        const name = (body as { metadata?: { name?: string } }).metadata?.name ?? '';
        return call<T>(resource, { namespace, name }, { method: 'POST', body }, options);
      }
      const path = collectionPath(resource, namespace);
      return request<T>({ method: 'POST', path, body, label: resource.plural }, options);
    },
    replace: (resource, name, body, options) => call(resource, name, { method: 'PUT', body }, options),
    patch(resource, name, body, options) {
      const contentType = `application/${Array.isArray(body) ? 'json' : 'merge'}-patch+json`;
      return call(resource, name, { method: 'PATCH', body, contentType }, options);
    },
    apply(resource, name, body, options) {
      const query = { fieldManager: options?.fieldManager ?? 'tideline', force: 'true' };
      return call(
        resource,
        name,
        { method: 'PATCH', body, query, contentType: 'application/apply-patch+yaml' },
        options,
      );
    },
    delete(resource, name, options = {}) {
      const { uid, resourceVersion, propagation = 'Background' } = options;
      const body = { propagationPolicy: propagation, preconditions: { uid, resourceVersion } };
      return call(resource, name, { method: 'DELETE', body }, options).then(() => true, whenMissing(false));
    },
  };
}

function whenMissing<T>(value: T): (error: unknown) => T {
  return (error) => {
    if (hasStatus(error, 404)) return value;
    throw error;
  };
}

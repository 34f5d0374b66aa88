import { parseAllDocuments } from 'yaml';
import { statusOf, type ApiConnection } from './api-connection.ts';
import type { Locate } from './discovery.ts';
import type { KubeObject, Listener } from './kube-object.ts';
import { startWatch, type Watch } from './watch.ts';

type Identified = Pick<KubeObject, 'metadata'>;

/** Objects by kind (`Deployment`, or `apps/v1/Deployment`) and name. A name may end in a subresource: `web/scale`. */
export interface Objects {
  /** Throws an error with `status` 404 if there is none. */
  get<T = KubeObject>(kind: string, name: string): Promise<T>;
  find<T = KubeObject>(kind: string, name: string): Promise<T | undefined>;
  list<T = KubeObject>(kind: string, labelSelector?: string): Promise<T[]>;
  /** Server-side apply of an object or of YAML documents. Gives the last object as stored. */
  apply<T = KubeObject>(manifest: object | string): Promise<T>;
  create<T = KubeObject>(manifest: object): Promise<T>;
  /** A JSON merge patch. */
  patch<T = KubeObject>(kind: string, name: string, patch: object): Promise<T>;
  /** Does nothing if there is none. */
  delete(kind: string, name: string, options?: object): Promise<void>;
  watch<T extends Identified = KubeObject>(kind: string, listener?: Listener<T>): Promise<Watch<T>>;
}

function unlessMissing(error: unknown): undefined {
  if (statusOf(error) !== 404) throw error;
  return undefined;
}

function documentsOf(manifest: object | string): KubeObject[] {
  if (typeof manifest !== 'string') return [manifest].flat() as KubeObject[];
  return parseAllDocuments(manifest).flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    return (document.toJS({ maxAliasCount: -1 }) as KubeObject | null) ?? [];
  });
}

/** Without a namespace, lists and watches span all namespaces and single objects are in `default`. */
export function createObjects(api: ApiConnection, locate: Locate, namespace?: string): Objects {
  const home = namespace ?? 'default';
  const pathOf = async (kind: string, name: string): Promise<string> => `${await locate(kind, home)}/${name}`;
  const collectionOf = ({ apiVersion, kind, metadata }: KubeObject): Promise<string> =>
    locate(`${apiVersion}/${kind}`, metadata.namespace ?? home);
  const get = async <T>(kind: string, name: string): Promise<T> => api.request('GET', await pathOf(kind, name));

  return {
    get,
    find: <T>(kind: string, name: string) => get<T>(kind, name).catch(unlessMissing),
    async list<T>(kind: string, labelSelector = '') {
      const path = `${await locate(kind, namespace)}?labelSelector=${encodeURIComponent(labelSelector)}`;
      return (await api.request<{ items: T[] }>('GET', path)).items;
    },
    async apply<T>(manifest: object | string) {
      let stored: unknown;
      for (const body of documentsOf(manifest)) {
        const path = `${await collectionOf(body)}/${body.metadata.name}?fieldManager=test-stack&force=true`;
        stored = await api.request('PATCH', path, {
          body,
          headers: { 'content-type': 'application/apply-patch+yaml' },
        });
      }
      return stored as T;
    },
    create: async (body) => api.request('POST', await collectionOf(body as KubeObject), { body }),
    async patch(kind, name, body) {
      const headers = { 'content-type': 'application/merge-patch+json' };
      return api.request('PATCH', await pathOf(kind, name), { body, headers });
    },
    async delete(kind, name, options) {
      const body = { propagationPolicy: 'Background', ...options };
      await api.request('DELETE', await pathOf(kind, name), { body }).catch(unlessMissing);
    },
    watch: async (kind, listener) => startWatch(api, await locate(kind, namespace), listener ?? (() => undefined)),
  };
}

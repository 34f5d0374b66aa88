import type { ApiConnection } from './api-connection.ts';
import { eventually } from './eventually.ts';

interface Resource {
  kind: string;
  apiVersion: string;
  plural: string;
  namespaced: boolean;
}

interface Groups {
  items: {
    metadata: { name?: string };
    versions: { version: string; resources?: { resource: string; scope: string; responseKind?: { kind: string } }[] }[];
  }[];
}

/** The path of a kind's collection. `kind` is `Deployment`, or `apps/v1/Deployment` where that is ambiguous. */
export type Locate = (kind: string, namespace?: string) => Promise<string>;

async function discover(api: ApiConnection): Promise<Resource[]> {
  const headers = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' };
  const lists = await Promise.all(['/api', '/apis'].map((path) => api.request<Groups>('GET', path, { headers })));
  return lists
    .flatMap(({ items }) => items)
    .flatMap(({ metadata, versions }) =>
      versions.flatMap(({ version, resources = [] }) =>
        resources.map(({ resource, scope, responseKind }) => ({
          kind: responseKind?.kind ?? '',
          apiVersion: metadata.name ? `${metadata.name}/${version}` : version,
          plural: resource,
          namespaced: scope === 'Namespaced',
        })),
      ),
    );
}

export function createLocate(api: ApiConnection): Locate {
  let known: Resource[] = [];
  const find = (name: string): Resource | undefined =>
    known.find(({ kind, apiVersion }) => name === kind || name === `${apiVersion}/${kind}`);

  async function rediscover(kind: string): Promise<Resource> {
    known = await discover(api);
    const resource = find(kind);
    if (!resource) throw new Error(`the cluster serves no kind ${kind}`);
    return resource;
  }

  return async (kind, namespace) => {
    // A definition that was just applied takes a moment to be served.
    const { apiVersion, plural, namespaced } =
      find(kind) ?? (await eventually(() => rediscover(kind), { timeoutMs: 30_000 }));
    const scope = namespaced && namespace ? `/namespaces/${namespace}` : '';
    return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}${scope}/${plural}`;
  };
}

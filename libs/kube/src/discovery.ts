import type { Clock } from '@tideline/timing';
import type { KubeClient } from './client.ts';
import { hasStatus } from './kube-error.ts';
import { groupPath, isApiVersion } from './paths.ts';
import type { Requester } from './requester.ts';

interface ServedResource {
  name: string;
  kind: string;
  namespaced: boolean;
}

interface Group {
  resources: Promise<ServedResource[]>;
  askedAtMs: number;
}

const FOUND_FOR_MS = 60_000;
const MISSING_FOR_MS = 2000;
// Policies choose the apiVersions, so their number needs a bound.
const MAX_GROUPS = 500;

export function createDiscovery(request: Requester['request'], clock: Clock): KubeClient['discover'] {
  const groups = new Map<string, Group>();

  function served(apiVersion: string, maxAgeMs: number): Promise<ServedResource[]> {
    const known = groups.get(apiVersion);
    if (known && clock.monotonic() - known.askedAtMs < maxAgeMs) return known.resources;
    const resources = request<{ resources?: ServedResource[] }>(
      { method: 'GET', path: groupPath(apiVersion), label: 'discovery' },
      { priority: 'urgent' },
    ).then(
      (list) => list.resources ?? [],
      (error: unknown) => {
        if (hasStatus(error, 404)) return [];
        groups.delete(apiVersion);
        throw error;
      },
    );
    if (groups.size >= MAX_GROUPS) groups.clear();
    groups.set(apiVersion, { resources, askedAtMs: clock.monotonic() });
    return resources;
  }

  return async (apiVersion, kind) => {
    if (!isApiVersion(apiVersion)) return undefined;
    for (const maxAgeMs of [FOUND_FOR_MS, MISSING_FOR_MS]) {
      const resources = await served(apiVersion, maxAgeMs);
      const found = resources.find((resource) => resource.kind === kind && !resource.name.includes('/'));
      if (!found) continue;
      const prefix = `${found.name}/`;
      const subresources = resources.flatMap(({ name }) => (name.startsWith(prefix) ? name.slice(prefix.length) : []));
      return { apiVersion, kind, plural: found.name, namespaced: found.namespaced, subresources };
    }
    return undefined;
  };
}

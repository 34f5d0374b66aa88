import type { PolicyObject } from './kind.ts';

interface Targeting {
  targetRef?: { apiVersion?: string | undefined; kind: string; name: string };
  externalTarget?: { name: string; id?: string | undefined };
}

export const DEFAULT_TARGET_API_VERSION = 'apps/v1';

/** Identifies a workload whatever the version of its API. */
export function workloadKey(namespace: string | undefined, ref: NonNullable<Targeting['targetRef']>): string {
  const apiVersion = ref.apiVersion ?? DEFAULT_TARGET_API_VERSION;
  const group = apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
  return `${namespace ?? ''}/${ref.kind}.${group}/${ref.name}`;
}

/** What observers divide between them: the thing scaled, so that rival policies meet in one observer. */
export function shardKeyOf({ apiVersion, kind, metadata, spec }: PolicyObject): string {
  // Pools divide the waiting pods between them, and watching every pod once is enough.
  if (kind === 'NodeScaler') return '/NodeScaler';
  const { targetRef, externalTarget } = spec as Targeting;
  if (externalTarget) return `${metadata.namespace ?? ''}/${externalTarget.name}:${externalTarget.id ?? metadata.name}`;
  return workloadKey(metadata.namespace, targetRef ?? { apiVersion, kind, name: metadata.name });
}

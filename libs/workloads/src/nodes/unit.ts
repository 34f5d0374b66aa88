// What is kept of each watched object is enough to count it and to place it. This is the part that all have.
import type { PolicyMetadata } from '@tideline/api/schema';
import { isAddOn, ownerOf, type Owner } from './marks.ts';
import type { Labels } from './selector.ts';

export interface RawCondition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

/** Anything that can be excluded from demand, by itself or through its owners. */
export interface Unit {
  namespace: string;
  name: string;
  labels: Labels;
  addOn: boolean;
  owner: Owner | undefined;
}

export function unitOf(metadata: PolicyMetadata): Unit {
  const { namespace = '', name, labels = {} } = metadata;
  return { namespace, name, labels, addOn: isAddOn(metadata), owner: ownerOf(metadata) };
}

export function conditionOf(
  status: { conditions?: RawCondition[] } | undefined,
  type: string,
): RawCondition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

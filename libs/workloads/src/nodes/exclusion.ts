import type { NodeScalerSpec } from '@tideline/api/node-scaler';
import { unitKey } from './marks.ts';
import type { OwnerRecord } from './owner-record.ts';
import { selects } from './selector.ts';
import type { Unit } from './unit.ts';

export type Owners = ReadonlyMap<string, OwnerRecord>;

/** Owner references can form a cycle, so no walk goes further up than this. */
export const MAX_OWNER_DEPTH = 8;

export function ownerIn(owners: Owners, { namespace, owner }: Unit): OwnerRecord | undefined {
  return owner && (owners.get(unitKey(namespace, owner)) ?? owners.get(unitKey('', owner)));
}

/** Tells whether a pool leaves an object out of its demand: for what it is, or for what owns it. */
export function createExclusion({ exclude = {} }: NodeScalerSpec, owners: Owners): (unit: Unit) => boolean {
  const namespaces = new Set(exclude.namespaces);
  const { selectors = [] } = exclude;
  const known = new Map<Unit, boolean>();

  function isExcluded(unit: Unit, depth: number): boolean {
    if (unit.addOn || namespaces.has(unit.namespace)) return true;
    if (selectors.some((selector) => selects(selector, unit.labels))) return true;
    const owner = depth < MAX_OWNER_DEPTH ? ownerIn(owners, unit) : undefined;
    if (!owner) return false;
    const inherited = known.get(owner) ?? isExcluded(owner, depth + 1);
    known.set(owner, inherited);
    return inherited;
  }

  return (unit) => isExcluded(unit, 0);
}

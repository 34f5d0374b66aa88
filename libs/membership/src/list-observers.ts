import { LEASES, type KubeClient } from '@tideline/kube';
import { DEFAULT_GROUP, groupSelection, memberOf, type Lease, type Member } from './lease.ts';

/** What the Leases of a namespace say now, the one renewed last first. Whoever may write there can make one. */
export async function listObservers(
  kube: KubeClient,
  namespace: string,
): Promise<Pick<Member, 'identity' | 'address'>[]> {
  const leases = await kube.list<Lease>(LEASES, groupSelection(namespace, DEFAULT_GROUP));
  return leases.toSorted((a, b) => (b.spec?.renewTime ?? '').localeCompare(a.spec?.renewTime ?? '')).map(memberOf);
}

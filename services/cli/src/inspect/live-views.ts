import type { Plain } from '@tideline/contracts';
import type { GetPolicyResponse } from '@tideline/contracts/observer';
import type { PolicyView } from '@tideline/contracts/views';
import { hasCode, type ObserverLink } from '../client/observer-link.ts';
import type { Selection } from '../client/policy-kinds.ts';

type Client = ObserverLink['client'];

export interface Listing {
  policies: Plain<PolicyView>[];
  unreachableObservers: string[];
}

async function allPages(client: Client, request: { namespace: string; kind: string }): Promise<Listing> {
  const policies: Plain<PolicyView>[] = [];
  const unreachable = new Set<string>();
  let pageToken = '';
  do {
    const page = await client.listPolicies({ ...request, pageToken });
    policies.push(...page.policies);
    for (const identity of page.unreachableObservers) unreachable.add(identity);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return { policies, unreachableObservers: [...unreachable] };
}

/** One request for the namespaced kinds and one for each of the others, which belong to every namespace's view. */
function requestsFor({ namespace, kinds }: Selection): { namespace: string; kind: string }[] {
  const requests = kinds.map(({ kind, namespaced }) => ({ kind, namespace: namespaced ? namespace : '' }));
  if (requests.length === 1) return requests;
  return [{ namespace, kind: '' }, ...(namespace ? requests.filter((request) => !request.namespace) : [])];
}

// An installation need not serve the cluster-scoped kinds, nor a user see them.
function isOutOfReach(error: unknown, index: number): boolean {
  return index > 0 && hasCode(error, 'PermissionDenied', 'InvalidArgument');
}

export async function listLive(client: Client, selection: Selection): Promise<Listing> {
  const listings = await Promise.all(
    requestsFor(selection).map((request, index) =>
      allPages(client, request).catch((error: unknown) => {
        if (!isOutOfReach(error, index)) throw error;
        return { policies: [], unreachableObservers: [] };
      }),
    ),
  );
  return {
    policies: listings.flatMap(({ policies }) => policies),
    unreachableObservers: listings[0]?.unreachableObservers ?? [],
  };
}

export async function getLive(client: Client, selection: Selection): Promise<Plain<GetPolicyResponse> | undefined> {
  for (const [index, request] of requestsFor(selection).entries()) {
    try {
      return await client.getPolicy({ ...request, name: selection.name ?? '' });
    } catch (error) {
      if (!hasCode(error, 'NotFound') && !isOutOfReach(error, index)) throw error;
    }
  }
  return undefined;
}

import { AUTOSCALERS, WORKERS } from '@tideline/api/registry';
import { InvalidField, settlingReason, type Plain } from '@tideline/contracts';
import type { PolicyRef } from '@tideline/contracts/evaluation';
import type {
  GetPolicyRequest,
  GetPolicyResponse,
  ListPoliciesRequest,
  ListPoliciesResponse,
} from '@tideline/contracts/observer';
import type { ConditionView, PolicyView } from '@tideline/contracts/views';
import type { PolicyLoop } from '@tideline/controller';
import { RpcError, type Call } from '@tideline/rpc';
import { permittedKinds, type Api } from './api.ts';
import { FORWARDED, isForwarded } from './peers.ts';

type Named = Pick<Plain<PolicyRef>, 'namespace' | 'name' | 'kind'>;

const MAX_PAGE_SIZE = 500;

// A space sorts before every character of a name, so this orders by namespace, then name, then kind.
function positionOf(ref: Named | undefined): string {
  return `${ref?.namespace ?? ''} ${ref?.name ?? ''} ${ref?.kind ?? ''}`;
}

function byPosition(a: { position: string }, b: { position: string }): number {
  return a.position < b.position ? -1 : Number(a.position > b.position);
}

function brief({ pool: _, budget: _budget, ...view }: Plain<PolicyView>): Plain<PolicyView> {
  if (!view.latest) return view;
  const settling = settlingReason(view.latest);
  return { ...view, latest: { ...view.latest, reasons: settling ? [settling] : [] } };
}

function localPage(
  { controller }: Api,
  { namespace, pageToken }: Plain<ListPoliciesRequest>,
  kinds: string[],
  size: number,
): Plain<ListPoliciesResponse> {
  const matching = [...controller.loops()]
    .filter(({ ref }) => kinds.includes(ref.kind) && (!namespace || ref.namespace === namespace))
    .map((loop) => ({ loop, position: positionOf(loop.ref) }))
    .filter(({ position }) => position > pageToken)
    .sort(byPosition);
  const page = matching.slice(0, size);
  const nextPageToken = matching.length > size ? (page.at(-1)?.position ?? '') : '';
  return { policies: page.map(({ loop }) => brief(loop.view())), nextPageToken, unreachableObservers: [] };
}

export async function listPolicies(
  api: Api,
  request: Plain<ListPoliciesRequest>,
  call: Call,
): Promise<Plain<ListPoliciesResponse>> {
  const kinds = await permittedKinds(api, await api.identify(call), 'list', request);
  if (request.pageSize < 0 || request.pageSize > MAX_PAGE_SIZE)
    throw new InvalidField('pageSize', `give at most ${String(MAX_PAGE_SIZE)}`);
  const size = request.pageSize || MAX_PAGE_SIZE;
  const remote = api.peers
    .for(call)
    .map(({ identity, client }) =>
      client
        .listPolicies(request, FORWARDED)
        .catch(() => ({ policies: [], nextPageToken: '', unreachableObservers: [identity] })),
    );
  const pages = [localPage(api, request, kinds, size), ...(await Promise.all(remote))];

  // Beyond the earliest point at which an observer stopped, the merged list would have holes.
  const [horizon = ''] = pages
    .map(({ nextPageToken }) => nextPageToken)
    .filter(Boolean)
    .sort();
  const merged = pages
    .flatMap(({ policies }) => policies.map((view) => ({ view, position: positionOf(view.policy) })))
    .filter(({ view, position }) => kinds.includes(view.policy?.kind ?? '') && (!horizon || position <= horizon))
    .sort(byPosition)
    .filter(({ position }, index, all) => position !== all[index - 1]?.position);
  return {
    policies: merged.slice(0, size).map(({ view }) => view),
    nextPageToken: merged.length > size ? (merged[size - 1]?.position ?? '') : horizon,
    unreachableObservers: pages.flatMap(({ unreachableObservers }) => unreachableObservers),
  };
}

/** Until this observer has evaluated the policy, its latest decision is the stored one. */
function inFull(loop: PolicyLoop): Plain<GetPolicyResponse> {
  const [view, history] = [loop.view(), loop.history()];
  return { policy: { ...view, latest: view.latest ?? history[0] }, history };
}

async function findAnywhere(api: Api, wanted: Named, call: Call): Promise<Plain<GetPolicyResponse> | undefined> {
  const loop = api.controller.find(wanted.kind, wanted);
  if (loop) return inFull(loop);
  const owner = api.controller.ownerOf(wanted.kind, wanted);
  if (!owner) return undefined;
  const peer = api.peers.for(call).find(({ identity }) => identity === owner);
  if (!peer)
    throw new RpcError('Unavailable', `${wanted.kind} "${wanted.name}" is moving between observers; try again`);
  return peer.client.getPolicy(wanted, FORWARDED);
}

/** A Worker's own reasons are about its pods. Why it has its count is its Autoscaler's to say. */
function withScaler(
  worker: Plain<GetPolicyResponse>,
  scaler: Plain<GetPolicyResponse> | undefined,
): Plain<GetPolicyResponse> {
  const [own, other] = [worker.policy, scaler?.policy];
  if (!own?.capacity || !scaler || other?.capacity?.target !== `${WORKERS.kind}/${own.policy?.name ?? ''}`)
    return worker;
  const { min, max, requests } = other.capacity;
  const isReady = ({ type, status }: Plain<ConditionView>): boolean => type === 'Ready' && status === 'True';
  const others = other.conditions.filter((one) => !isReady(one));
  const kept = own.conditions.filter((one) => !(isReady(one) && others.some(({ type }) => type === 'Ready')));
  const policy = {
    ...{ ...other, policy: own.policy, scaledBy: other.policy, capacity: { ...own.capacity, min, max, requests } },
    conditions: [...kept, ...others.filter(({ type }) => !kept.some((one) => one.type === type))],
  };
  return { policy, history: scaler.history };
}

export async function getPolicy(
  api: Api,
  request: Plain<GetPolicyRequest>,
  call: Call,
): Promise<Plain<GetPolicyResponse>> {
  const { namespace, name } = request;
  const caller = await api.identify(call);
  if (!name) throw new InvalidField('name', "give the policy's name");
  for (const kind of await permittedKinds(api, caller, 'get', request)) {
    const found = await findAnywhere(api, { namespace, name, kind }, call);
    if (!found) continue;
    const mayHaveScaler = kind === WORKERS.kind && !isForwarded(call);
    if (!mayHaveScaler || !(await caller.may({ verb: 'get', resource: AUTOSCALERS.plural, namespace, name })))
      return found;
    const scaler = await findAnywhere(api, { namespace, name, kind: AUTOSCALERS.kind }, call).catch(() => undefined);
    return withScaler(found, scaler);
  }
  throw new RpcError(
    'NotFound',
    `there is no ${request.kind || 'policy'} "${name}"${namespace && ` in namespace "${namespace}"`}`,
  );
}

import type { Plain } from '@tideline/contracts';
import type { ServiceLoad } from '@tideline/contracts/gateway';
import type { RouteInput } from '@tideline/scaling/replicas';
import type { FailureReason } from '@tideline/sources';
import { objectionToService, sliceNameOf, type ServiceView, type SliceView } from '@tideline/workloads/gateway';
import { isOverdue, type Gateway, type Gateways } from './gateways.ts';

/** What a policy asks of one Service. */
export interface WantedRoute {
  namespace: string;
  service: string;
  policy: string;
  policyUid: string;
  inFront: boolean;
  podSelector: string;
}

export interface Endpoints {
  service: ServiceView | undefined;
  slices: SliceView[];
}

export interface RouteState {
  /** Some gateway has yet to be heard, or to listen, so the load may be higher than it seems. */
  pending?: boolean;
  problem?: { reason: FailureReason; message: string } | undefined;
  /** Absent while the slice must be left as it is. */
  input?: RouteInput | undefined;
  /** The slice leads to a ready gateway, and what the gateways have seen is known. */
  routed?: boolean;
  /** How requests get past a gateway that should be in front. */
  bypass?: string | undefined;
}

export const NO_GATEWAY = {
  reason: 'NoGateway',
  message: 'no gateway is ready; install the gateway component, or give tideline run --gateway-address',
} as const;

/** A gateway with stale watches is used only when all have them, as in an outage of the API server. */
function readyGateways({ all }: Gateways): Gateway[] {
  const running = all.filter(({ draining }) => !draining);
  return running.some(({ stale }) => !stale) ? running.filter(({ stale }) => !stale) : running;
}

function bypassOf({ name, selector }: ServiceView, others: SliceView[]): string | undefined {
  if (selector) return `Service ${name} has a selector, so requests reach the pods past the gateway; remove it`;
  const left = others.find(({ ready }) => ready.length > 0);
  return left && `EndpointSlice ${left.name} leads requests past the gateway; delete it, and the Endpoints ${name}`;
}

function isOutdated(wanted: WantedRoute, slice: SliceView, names: string[], load?: Plain<ServiceLoad>): boolean {
  const { ports, route } = slice;
  if (route?.policyUid !== wanted.policyUid || route.podSelector !== wanted.podSelector) return true;
  if (!load) return false;
  return Object.keys(ports).length !== names.length || names.some((name) => ports[name] !== load.ports[name]);
}

const addressesOf = (list: readonly { address: string }[]): string[] => list.map(({ address }) => address);

/** A Service that was edited beyond the gateway's reach must not keep the addresses of gateways that come and go. */
function withdrawalOf(
  wanted: WantedRoute,
  slice: SliceView | undefined,
  problem: RouteState['problem'],
): RouteInput | undefined {
  const { service, podSelector, policy } = wanted;
  if (problem?.reason !== 'ServiceUnroutable' || slice?.route?.policy !== policy) return undefined;
  const unused = { inFront: false, ready: [], draining: [], needsPorts: false, outdated: false, hasEndpoints: false };
  return { ...unused, service, podSelector, published: addressesOf(slice.ready) };
}

/** Compares a Service's slice with the gateways that are there for it. */
export function routeStateOf(wanted: WantedRoute, { service, slices }: Endpoints, gateways: Gateways): RouteState {
  const slice = slices.find(({ name }) => name === sliceNameOf(wanted.service));
  const ready = readyGateways(gateways);
  const objection = objectionToService({ ...wanted, addresses: addressesOf(ready) }, service, slice);
  if (objection || !service) return { problem: objection, input: withdrawalOf(wanted, slice, objection) };

  const unheard = slice?.ready.some(({ address }) => !gateways.all.some((gateway) => gateway.address === address));
  if (!gateways.settled && (ready.length === 0 || unheard)) return { pending: true };
  return compare(wanted, { service, slice, others: slices.filter((other) => other !== slice) }, gateways);
}

function compare(
  wanted: WantedRoute,
  { service, slice, others }: { service: ServiceView; slice: SliceView | undefined; others: SliceView[] },
  gateways: Gateways,
): RouteState {
  const key = `${wanted.namespace}/${wanted.service}`;
  const ready = readyGateways(gateways);
  const published = slice && addressesOf(slice.ready).sort();
  const names = service.ports.map(({ name }) => name);
  const serving = ready.filter(({ loads }) => names.every((name) => Object.hasOwn(loads.get(key)?.ports ?? {}, name)));
  const problem = serving.length > 0 ? undefined : problemOf(ready, key);
  const input: RouteInput = {
    service: wanted.service,
    inFront: wanted.inFront,
    podSelector: wanted.podSelector,
    ready: addressesOf(serving),
    draining: addressesOf(gateways.all.filter(({ draining }) => draining)),
    needsPorts: serving.length === 0 && !problem,
    published,
    outdated: slice !== undefined && isOutdated(wanted, slice, names, serving[0]?.loads.get(key)),
    hasEndpoints: others.some((other) => other.ready.length > 0),
  };
  const routed =
    !input.outdated && !serving.some(isOverdue) && input.ready.some((address) => published?.includes(address));
  const bypass = wanted.inFront ? bypassOf(service, others) : undefined;
  return { pending: input.needsPorts, problem, input, routed, bypass };
}

function problemOf(ready: Gateway[], key: string): RouteState['problem'] {
  if (ready.length === 0) return NO_GATEWAY;
  const message = ready.map(({ loads }) => loads.get(key)?.error).find((error) => error !== undefined);
  return message === undefined ? undefined : { reason: 'NoGateway', message };
}

// A workload with a `requests` signal may sleep only while its Service leads to a gateway.
import type { Plain } from '@tideline/contracts';
import type { RouteAction } from '@tideline/contracts/gateway';
import type { ReplicaSummary } from '@tideline/contracts/policy';
import type { Step } from '../basics/tally.ts';
import type { Plan } from '../kind.ts';
import type { ReplicaInput, ReplicaTypes } from './kind.ts';
import type { Situation } from './situation.ts';

/** The time that kube-proxy and ingress controllers get to apply an EndpointSlice. */
const ROUTE_SETTLE_MS = 3000;

/** What the observer knows of a Service whose EndpointSlice may be written now. */
export interface RouteInput {
  service: string;
  inFront: boolean;
  podSelector: string;
  /** The gateways that listen for all its ports, in order. */
  ready: string[];
  draining: string[];
  /** Some gateway is ready, but none listens for all its ports. */
  needsPorts: boolean;
  /** The gateways in its slice, in order. Absent without a slice. */
  published: string[] | undefined;
  /** The slice's ports, owner or pod selector have to change. */
  outdated: boolean;
  /** The Service has ready endpoints besides the gateways. */
  hasEndpoints: boolean;
}

/** Keeps or wakes one replica while a request for the workload would be lost. */
export function routeStep(count: number, { observation, current, nowMs }: Situation): Step | undefined {
  if (count > 0) return undefined;
  const { routes = [] } = observation.gateway ?? {};
  const lost = routes.find(({ unreachable }) => unreachable);
  if (lost) {
    const message = `no gateway can hold the requests of Service ${lost.service}, so keep 1`;
    return { code: 'NoGateway', message, to: 1, values: {} };
  }
  const pending = routes.find(({ routedSinceAtMs = Infinity }) => nowMs < routedSinceAtMs + ROUTE_SETTLE_MS);
  if (!pending || current === 0) return undefined;
  const { service, routedSinceAtMs } = pending;
  const message = `keep 1 until Service ${service} leads to the gateway`;
  const endsAtMs = routedSinceAtMs === undefined ? undefined : routedSinceAtMs + ROUTE_SETTLE_MS;
  return { code: 'AwaitingRoute', message, to: 1, endsAtMs, values: {} };
}

function addressesFor(route: RouteInput, keptAwake: boolean): string[] {
  const { inFront, ready, draining, published = [], hasEndpoints } = route;
  if (!inFront && keptAwake && hasEndpoints) return [];
  if (ready.length > 0 || hasEndpoints) return ready;
  // The last gateway goes on holding requests until the workload can take them.
  return draining.filter((address) => published.includes(address));
}

function changeOf(route: RouteInput, keptAwake: boolean): Plain<RouteAction> | undefined {
  const { service, podSelector, published } = route;
  if (route.needsPorts) return { service, podSelector, addresses: [], allocateOnly: true };
  const addresses = addressesFor(route, keptAwake);
  const right = published ? !route.outdated && addresses.join() === published.join() : route.ready.length === 0;
  return right ? undefined : { service, podSelector, addresses, allocateOnly: false };
}

/** Beside the pods, the gateway leaves the path only while another signal shows work, and so would see it end. */
export function routeActionFor(
  { routing, policy }: ReplicaInput,
  summary?: Plain<ReplicaSummary>,
): Plan<ReplicaTypes>['action'] {
  if (!routing) return undefined;
  // Under a SleepSchedule, no other signal keeps the workload awake.
  const others = policy.sleep ? [] : (summary?.signals ?? []);
  const keptAwake = others.some(({ name, active }) => active && !routing.signals.includes(name));
  const [value] = routing.routes.flatMap((route) => changeOf(route, keptAwake) ?? []);
  return value && { case: 'route', value };
}

/** An evaluation takes one action. A change of the count goes first, since requests may be waiting for it. */
export function withRoute(plan: Plan<ReplicaTypes>, action: Plan<ReplicaTypes>['action']): Plan<ReplicaTypes> {
  if (!action) return plan;
  return plan.action ? { ...plan, requeue: true } : { ...plan, action };
}

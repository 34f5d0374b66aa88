import { addAbortListener } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Autoscaler } from '@tideline/api/autoscaler';
import { toSignalPolicy, type Signal } from '@tideline/api/signal';
import { routedServices } from '@tideline/api/sources';
import type { Plain } from '@tideline/contracts';
import { GatewayLoadService, type GatewayObservation } from '@tideline/contracts/gateway';
import type { Enqueue } from '@tideline/controller';
import type { Membership } from '@tideline/controller/membership';
import { ENDPOINT_SLICES, isOlder, SERVICES } from '@tideline/kube';
import { implement, requirePeer, type Implementation } from '@tideline/rpc';
import type { Action, ConditionState, Problem } from '@tideline/scaling';
import type { ReplicaInput } from '@tideline/scaling/replicas';
import { SourceError, type Measurement, type SourceFactory } from '@tideline/sources';
import { errorMessage } from '@tideline/telemetry';
import type { Cancel } from '@tideline/timing';
import { projectService, projectSlice, type ServiceView, type SliceView } from '@tideline/workloads/gateway';
import { checkAbsence, readByName, type Absence } from '../absence.ts';
import type { ObserverContext } from '../context.ts';
import { createKeyedListeners } from '../keyed-listeners.ts';
import type { Watch } from '../watches.ts';
import { trackGateways } from './gateways.ts';
import { measure } from './measure.ts';
import { NO_GATEWAY, routeStateOf, type RouteState, type WantedRoute } from './route-state.ts';

/** The routes of one policy's `requests` signals. */
export interface PolicyRoutes {
  follow(policy: Autoscaler, podSelector: string | undefined): void;
  observation(): Plain<GatewayObservation> | undefined;
  input(): ReplicaInput['routing'];
  acted(action: Action, resourceVersion: string | undefined): void;
  impairment(): Problem | undefined;
  conditions(): ConditionState[];
  close(): void;
}

/** The observer's side of the gateway. It watches nothing until a policy has a `requests` signal. */
export interface Routing {
  service: Implementation;
  source: SourceFactory<'requests'>;
  open(enqueue: Enqueue): PolicyRoutes;
  /** Call it before the controller starts, so that it hears of a new epoch first. */
  follow(membership: Membership): void;
  close(): void;
}

interface Route {
  wanted: WantedRoute;
  signals: Signal[];
  state: RouteState;
  /** Monotonic. */
  routedSinceMs?: number | undefined;
  /** The version of the slice that was last written, until the watch shows it. */
  awaited?: string | undefined;
  /** Of its Service. */
  absence: Absence;
  stopListening: Cancel;
}

interface Watches {
  services: Watch<ServiceView>;
  slices: Watch<SliceView>;
  slicesOf: (service: string) => SliceView[];
}

type Context = Pick<ObserverContext, 'kube' | 'clock' | 'telemetry' | 'openWatch' | 'namespace'>;

const AWAIT_SLICE_MS = 5000;
const UNROUTED = 'the gateway counts requests only for an Autoscaler that is applied, and is not a dry run';
const PATHS = {
  InFront: 'Every request passes through the gateway',
  Beside: 'The gateway leaves the path while another signal shows work, and otherwise sees a share of new connections',
  BesideAlone:
    'The gateway sees only its share of new connections. Requests on connections straight to a pod are unseen, so ' +
    'they add no replica and do not put off sleep. Add a signal that the pods report, or set mode: InFront',
};

const keyOf = ({ namespace, service }: WantedRoute): string => `${namespace}/${service}`;

function conditionFor(policy: Autoscaler, routes: Route[]): ConditionState {
  const tellsOfWork = (signal: Signal): boolean =>
    !signal.requests && (signal.role ?? 'Demand') === 'Demand' && toSignalPolicy(signal).activates !== false;
  const beside = policy.spec.signals?.some(tellsOfWork) ? 'Beside' : 'BesideAlone';
  const path = routes.every(({ wanted }) => wanted.inFront) ? 'InFront' : beside;
  const bypass = routes.find(({ state }) => state.bypass)?.state.bypass;
  const type = 'AllRequestsSeen';
  if (bypass) return { type, status: 'False', reason: 'GatewayBypassed', message: bypass };
  return { type, status: path === 'InFront' ? 'True' : 'False', reason: path, message: PATHS[path] };
}

export function openRouting({ kube, clock, telemetry, openWatch, namespace }: Context, secure: boolean): Routing {
  // Routes hear of a change before the sources, which read their state.
  const [routeListeners, sourceListeners] = [createKeyedListeners(), createKeyedListeners()];
  const routes = new Map<string, Route>();
  const gateways = trackGateways(clock, telemetry.log, notify);
  let watches: Watches | undefined;

  function notify(service?: string): void {
    for (const listeners of [routeListeners, sourceListeners]) {
      if (service === undefined) listeners.notifyAll();
      else listeners.notify(service);
    }
  }

  function watch(): Watches {
    const services = openWatch({ resource: SERVICES, namespace, essential: true, project: projectService });
    const slices = openWatch({ resource: ENDPOINT_SLICES, namespace, essential: true, project: projectSlice });
    services.subscribe((key) => notify(key));
    slices.subscribe((_key, current, previous) => {
      for (const service of new Set([current?.service, previous?.service])) if (service) notify(service);
    });
    for (const store of [services, slices]) store.onHealth(() => notify());
    gateways.expect();
    return { services, slices, slicesOf: slices.index(({ service }) => [service]) };
  }

  function stateWithoutWatches(error: Error | undefined): RouteState {
    if (!error || !gateways.settled) return { pending: true };
    const message = `Services and EndpointSlices cannot be watched: ${errorMessage(error)}`;
    return { problem: gateways.all.length === 0 ? NO_GATEWAY : { reason: 'NoGateway', message } };
  }

  function stateOf(route: Route): RouteState {
    const { services, slices, slicesOf } = (watches ??= watch());
    const { wanted, awaited } = route;
    if (!services.synced || !slices.synced) return stateWithoutWatches(services.error ?? slices.error);
    const own = slicesOf(keyOf(wanted));
    const service = services.get({ namespace: wanted.namespace, name: wanted.service });
    if (service) route.absence.settle();
    if (!route.absence.isConfirmed()) return { pending: true };
    const state = routeStateOf(wanted, { service, slices: own }, gateways);
    if (awaited && own.some((slice) => slice.route && !isOlder(slice.route.resourceVersion, awaited)))
      route.awaited = undefined;
    // A slice that is not known as it stands is neither relied on nor written.
    const known = route.awaited === undefined && slices.fresh && services.fresh;
    return known ? state : { ...state, input: undefined, routed: false };
  }

  function open(enqueue: Enqueue): PolicyRoutes {
    let policy: Autoscaler;
    let own: Route[] = [];
    let cancelWait: Cancel | undefined;
    const idOf = ({ wanted }: Route): string => `${keyOf(wanted)}/${wanted.policy}`;

    function refresh(route: Route): void {
      const state = stateOf(route);
      if (isDeepStrictEqual(state, route.state)) return;
      route.state = state;
      route.routedSinceMs = state.routed ? (route.routedSinceMs ?? clock.monotonic()) : undefined;
      enqueue({ notable: true });
    }

    function replace(next: Route[]): void {
      for (const route of own.filter((one) => !next.includes(one))) {
        route.absence.settle();
        route.stopListening();
        if (routes.get(idOf(route)) === route) routes.delete(idOf(route));
      }
      own = next;
      for (const route of own) {
        routes.set(idOf(route), route);
        refresh(route);
        sourceListeners.notify(keyOf(route.wanted));
      }
    }

    function routeFor(wanted: WantedRoute): Route {
      const signals = policy.spec.signals?.filter(({ requests }) => requests?.service === wanted.service) ?? [];
      const kept = own.find((route) => route.wanted.service === wanted.service);
      if (kept) return Object.assign(kept, { wanted, signals });
      const stopListening = routeListeners.add(keyOf(wanted), () => refresh(route));
      const find = (): Promise<unknown> => readByName(kube, SERVICES, { ...wanted, name: wanted.service });
      const absence = checkAbsence(clock, find, () => notify(keyOf(wanted)));
      const route: Route = { wanted, signals, state: {}, absence, stopListening };
      return route;
    }

    return {
      follow(next, podSelector = '') {
        policy = next;
        const { namespace: home = '', name, uid } = next.metadata;
        const owner = { namespace: home, policy: name, policyUid: uid, podSelector };
        const services = [...routedServices(next.spec).values()];
        replace(services.map(({ service, mode }) => routeFor({ ...owner, service, inFront: mode === 'InFront' })));
      },
      observation() {
        const observed = own.map(({ wanted: { service }, state: { problem }, routedSinceMs: sinceMs }) => ({
          service,
          routedSinceAtMs: sinceMs === undefined ? undefined : Math.round(clock.now() - clock.monotonic() + sinceMs),
          // Nothing can call a Service that is not there.
          unreachable: problem !== undefined && problem.reason !== 'ServiceNotFound',
        }));
        return own.length > 0 ? { routes: observed } : undefined;
      },
      input() {
        if (own.length === 0) return undefined;
        const signals = own.flatMap((route) => route.signals.map(({ name }) => name));
        return { signals, routes: own.flatMap(({ state }) => state.input ?? []) };
      },
      acted(action, resourceVersion) {
        const route = action.case === 'route' && own.find(({ wanted }) => wanted.service === action.value.service);
        if (!route || !resourceVersion) return;
        route.awaited = resourceVersion;
        refresh(route);
        // The watch never shows a slice that was deleted at once.
        cancelWait?.();
        cancelWait = clock.after(AWAIT_SLICE_MS, () => {
          for (const one of own) refresh(Object.assign(one, { awaited: undefined }));
        });
      },
      impairment() {
        if (own.length === 0) return undefined;
        const message = own.find(({ state }) => state.bypass)?.state.bypass;
        return message
          ? { reason: 'GatewayBypassed', message }
          : (watches?.services.problem ?? watches?.slices.problem);
      },
      conditions: () => (own.length > 0 ? [conditionFor(policy, own)] : []),
      close() {
        cancelWait?.();
        replace([]);
      },
    };
  }

  const source: SourceFactory<'requests'> = ({ service }, { requester }) => {
    const key = `${requester.namespace}/${service}`;
    function measureNow(): Measurement | undefined {
      const route = routes.get(`${key}/${requester.policy}`);
      const signal = route?.signals.find(({ name }) => name === requester.signal);
      if (!route || !signal) throw new SourceError('InvalidSettings', UNROUTED);
      const { problem, pending } = route.state;
      if (problem) throw new SourceError(problem.reason, problem.message);
      const found = measure(gateways, key, signal, route.wanted.inFront);
      // Part of the load is enough to wake on.
      return pending && !found.value ? undefined : found;
    }
    return {
      async read(signal) {
        let found = measureNow();
        for (; !found; found = measureNow()) {
          const { promise, resolve } = Promise.withResolvers<undefined>();
          const stop = sourceListeners.add(key, () => resolve(undefined));
          const aborting = addAbortListener(signal, () => resolve(undefined));
          await promise;
          stop();
          aborting[Symbol.dispose]();
          signal.throwIfAborted();
        }
        return found;
      },
      watch: (hint) => sourceListeners.add(key, hint),
      close: () => undefined,
    };
  };

  return {
    service: implement(
      GatewayLoadService,
      { reportLoad: (request) => gateways.report(request) },
      // Under `run`, the gateway shares the observer's certificate.
      { guard: secure ? requirePeer('tideline-gateway', 'tideline-observer') : undefined },
    ),
    source,
    open,
    follow(membership) {
      let epoch = membership.fence(0)?.epoch;
      membership.onChange(() => {
        const current = membership.fence(0)?.epoch ?? epoch;
        if (current !== epoch) gateways.expectAgain();
        epoch = current;
      });
    },
    close() {
      gateways.close();
      watches?.services.close();
      watches?.slices.close();
    },
  };
}

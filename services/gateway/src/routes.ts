import { AUTOSCALERS } from '@tideline/api/registry';
import { routedServices, type RequestsSettings } from '@tideline/api/sources';
import {
  CONFIG_MAPS,
  ENDPOINT_SLICES,
  PODS,
  selectorText,
  SERVICES,
  type Kube,
  type KubeObject,
  type Store,
} from '@tideline/kube';
import { PORT_TABLE, projectService, projectSlice, readPortTable, sliceNameOf } from '@tideline/workloads/gateway';
import type { PortOwner, PortTable, ServiceView, SliceView } from '@tideline/workloads/gateway';
import { parseSelector, selects, type LabelSelector } from '@tideline/workloads/selectors';
import { Balancer, type BalancerContext, type Quota } from './balancer.ts';
import { endpointsOf, projectPod, type PodView } from './endpoints.ts';
import type { Listener, Listeners } from './listeners.ts';
import { protocolOf } from './proxy/accept.ts';
import { settingsOf } from './settings.ts';

/** One Service that the gateway serves. */
export interface Route {
  balancer: Balancer;
  /** By the gateway's port, with those that are resting. */
  ports: Map<number, { owner: PortOwner; listener: Listener }>;
  /** The gateways in the Service's slice. */
  published: string[];
  /** Of its pods. Without one it has none. */
  selector: LabelSelector | undefined;
}

/** Keeps a listener for each port in the table, and each Service's pods and settings current. */
export interface Routes {
  /** By `namespace/service`. */
  readonly all: ReadonlyMap<string, Route>;
  readonly synced: boolean;
  readonly fresh: boolean;
  readonly error: Error | undefined;
  close(): void;
}

export interface RouteContext extends BalancerContext {
  kube: Kube;
  listeners: Listeners;
  address: string;
  host: string;
  namespace: string | undefined;
  leaseNamespace: string;
  maxHeldPerNamespace: number;
  /** The Service's ports changed; or without one, the state of the watches. */
  onChange(service?: string): void;
}

interface RawPolicy extends KubeObject {
  spec: Parameters<typeof routedServices>[0];
}

function projectPolicy({ metadata, spec }: RawPolicy): { namespace: string; services: RequestsSettings[] } | undefined {
  const services = [...routedServices(spec).values()];
  return services.length > 0 ? { namespace: metadata.namespace ?? '', services } : undefined;
}

function selectorTextOf(service: ServiceView | undefined, slice: SliceView | undefined): string | undefined {
  return service?.selector ? selectorText({ matchLabels: service.selector }) : slice?.route?.podSelector;
}

const hasPod = ({ selector }: Route, { labels }: PodView): boolean =>
  selector !== undefined && selects(selector, labels);

export function watchRoutes(context: RouteContext): Routes {
  const { kube, namespace, address, host, listeners, clock } = context;
  const tables = kube.openStore({
    resource: CONFIG_MAPS,
    namespace: context.leaseNamespace,
    fieldSelector: `metadata.name=${PORT_TABLE}`,
    project: ({ data }: KubeObject & { data?: Record<string, string> }) => data ?? {},
  });
  const policies = kube.openStore({ resource: AUTOSCALERS, namespace, project: projectPolicy });
  const services = kube.openStore({ resource: SERVICES, namespace, project: projectService });
  const slices = kube.openStore({ resource: ENDPOINT_SLICES, namespace, project: projectSlice });
  const pods = kube.openStore({ resource: PODS, namespace, project: projectPod });
  const stores: Store<unknown>[] = [tables, policies, services, slices, pods];
  const slicesOf = slices.index(({ service }) => [service]);
  const slicesAt = slices.index(({ ready, route }) => (route ? [] : ready.map((endpoint) => endpoint.address)));
  const podsIn = pods.index((pod) => [pod.namespace]);
  const podsAt = pods.index((pod) => pod.addresses);

  const routes = new Map<string, Route>();
  const namespaces = new Map<string, { quota: Quota; routes: Set<Route> }>();
  let table: PortTable = new Map();

  function settingsFor({ ports }: Route): RequestsSettings | undefined {
    const owner = ports.values().find((port) => port.owner.freedAtMs === undefined)?.owner;
    const policy = owner && policies.get({ namespace: owner.namespace, name: owner.policy });
    return policy?.services.find(({ service }) => service === owner?.service);
  }

  function refresh(route: Route | undefined): void {
    if (!route) return;
    const { balancer } = route;
    const { namespace: home, service: name } = balancer.labels;
    const service = services.get({ namespace: home, name });
    const all = slicesOf(`${home}/${name}`);
    const own = all.find((slice) => slice.route && slice.name === sliceNameOf(name));
    const published = own?.ready.map((endpoint) => endpoint.address).sort() ?? [];
    const selecting = selectorTextOf(service, own);
    // Late arrivals still find the target's pods once the slice is gone.
    if (selecting !== undefined) route.selector = parseSelector(selecting);
    route.published = published;
    balancer.settings = settingsOf(settingsFor(route));
    balancer.shedding = !published.includes(address);
    for (const { owner, listener } of route.ports.values()) {
      const port = service?.ports.find((one) => one.name === owner.port);
      listener.entrance.protocol = port ? protocolOf(port) : 'detect';
    }
    setPods(route, service && { service, slices: all });
  }

  function setPods(
    route: Route,
    found: Pick<Parameters<typeof endpointsOf>[0], 'service' | 'slices'> | undefined,
  ): void {
    const { balancer, published } = route;
    const { namespace: home } = balancer.labels;
    const selected = podsIn(home).filter((pod) => hasPod(route, pod));
    const gateways = { host, gateways: [address, ...published], isGatewayPort: (port: number) => table.has(port) };
    const endpoints = found ? endpointsOf({ ...found, ...gateways, namespace: home, selected, podsAt }) : [];
    balancer.setPods(endpoints, { index: Math.max(0, published.indexOf(address)), of: Math.max(1, published.length) });
  }

  function routeFor({ namespace: home, service }: PortOwner): Route {
    const known = routes.get(`${home}/${service}`);
    if (known) return known;
    const quota = { maxHeld: context.maxHeldPerNamespace, held: 0, heldBytes: 0, connections: 0 };
    const tenant = namespaces.get(home) ?? { quota, routes: new Set() };
    const balancer = new Balancer({ namespace: home, service }, tenant.quota, context);
    const route: Route = { balancer, ports: new Map(), published: [], selector: undefined };
    namespaces.set(home, tenant);
    tenant.routes.add(route);
    routes.set(`${home}/${service}`, route);
    return route;
  }

  function closeLostPorts(key: string, route: Route): void {
    for (const [number, { owner, listener }] of route.ports) {
      const now = table.get(number);
      if (now?.namespace === owner.namespace && now.service === owner.service && now.port === owner.port) continue;
      if (route.ports.size === 1) route.balancer.close();
      listener.close();
      route.ports.delete(number);
      context.onChange(key);
    }
    if (route.ports.size > 0) return;
    const { namespace: home } = route.balancer.labels;
    routes.delete(key);
    if (namespaces.get(home)?.routes.delete(route) && namespaces.get(home)?.routes.size === 0) namespaces.delete(home);
  }

  function followTable(): void {
    if (!stores.every(({ synced }) => synced)) return;
    table = readPortTable([...tables.values()][0]);
    for (const [key, route] of routes) closeLostPorts(key, route);
    for (const [number, owner] of table) {
      if ((namespace ?? owner.namespace) !== owner.namespace) continue;
      const route = routeFor(owner);
      const known = route.ports.get(number);
      if (known?.owner.policy === owner.policy && known.owner.freedAtMs === owner.freedAtMs) continue;
      const changed = (): void => context.onChange(`${owner.namespace}/${owner.service}`);
      const entrance = { balancer: route.balancer, port: owner.port, protocol: 'detect', clock } as const;
      route.ports.set(number, { owner, listener: known?.listener ?? listeners.open(number, { ...entrance }, changed) });
      refresh(route);
      changed();
    }
  }

  function onPod(...versions: (PodView | undefined)[]): void {
    const affected = new Set<Route | undefined>();
    for (const pod of versions.filter((one) => one !== undefined)) {
      for (const route of namespaces.get(pod.namespace)?.routes ?? []) if (hasPod(route, pod)) affected.add(route);
      for (const { service } of pod.addresses.flatMap(slicesAt)) affected.add(routes.get(service));
    }
    affected.forEach(refresh);
  }

  tables.subscribe(followTable);
  services.subscribe((key) => refresh(routes.get(key)));
  pods.subscribe((_key, current, previous) => onPod(current, previous));
  slices.subscribe((_key, current, previous) => {
    for (const key of new Set([current?.service, previous?.service])) refresh(routes.get(key ?? ''));
  });
  policies.subscribe((_key, current, previous) => {
    for (const policy of [current, previous])
      for (const { service } of policy?.services ?? []) refresh(routes.get(`${policy?.namespace ?? ''}/${service}`));
  });
  for (const store of stores) {
    store.onHealth(() => {
      followTable();
      context.onChange();
    });
  }

  return {
    all: routes,
    get synced() {
      return stores.every(({ synced }) => synced);
    },
    get fresh() {
      return stores.every(({ fresh }) => fresh);
    },
    get error() {
      return stores.find(({ error }) => error)?.error;
    },
    close() {
      for (const store of stores) store.close();
      table = new Map();
      for (const [key, route] of routes) closeLostPorts(key, route);
    },
  };
}

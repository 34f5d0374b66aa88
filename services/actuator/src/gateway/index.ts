import { isIP } from 'node:net';
import type { Autoscaler } from '@tideline/api/autoscaler';
import { AUTOSCALERS } from '@tideline/api/registry';
import { routedServices } from '@tideline/api/sources';
import { InvalidField, type Plain } from '@tideline/contracts';
import type { RouteAction } from '@tideline/contracts/gateway';
import { CONFIG_MAPS, ENDPOINT_SLICES, SERVICES, type CallOptions, type StoreView } from '@tideline/kube';
import type { Cancel } from '@tideline/timing';
import {
  allocatePorts,
  objectionToService,
  PORT_TABLE,
  projectService,
  projectSlice,
} from '@tideline/workloads/gateway';
import {
  renderSlice,
  sliceNameOf,
  type RawService,
  type RawSlice,
  type ServiceView,
} from '@tideline/workloads/gateway';
import type { ActuatedKind, ActuatorContext } from '../kind.ts';
import { Refusal } from '../refusal.ts';
import { openPortStore } from './port-store.ts';
import { releaseUnusedRoutes } from './release.ts';

const MAX_GATEWAYS = 100;

function checkAction(policy: Autoscaler, { service, addresses }: Plain<RouteAction>): void {
  if (!routedServices(policy.spec).has(service))
    throw new Refusal('InvalidDecision', 'the policy leads no such Service to the gateway');
  if (addresses.length > MAX_GATEWAYS || !addresses.every((address) => isIP(address)))
    throw new InvalidField('action.route.addresses', `give at most ${String(MAX_GATEWAYS)} IP addresses`);
}

function checkService(
  name: string,
  { service, addresses }: Plain<RouteAction>,
  view: ServiceView,
  slice: RawSlice | undefined,
): void {
  // A slice of no Service has no projection, but it has the name all the same.
  const taken = slice && (projectSlice(slice) ?? { service: '', name: slice.metadata.name, ports: {}, ready: [] });
  const objection = objectionToService({ service, policy: name, addresses }, view, taken);
  const withdraws =
    addresses.length === 0 && objection?.reason === 'ServiceUnroutable' && taken?.route?.policy === name;
  if (objection && !withdraws) throw new Refusal(objection.reason, objection.message);
}

/** Adds to the Autoscalers' kind the writing of the EndpointSlices that lead to the gateway. `home` is Tideline's namespace. */
export function withRoutes(
  context: ActuatorContext,
  kind: ActuatedKind<Autoscaler>,
  { home, policies }: { home: string; policies: StoreView<Autoscaler> },
): ActuatedKind<Autoscaler> {
  const { kube, clock } = context;
  const editPorts = openPortStore(kube, home);
  let stopReleasing: Cancel | undefined;

  function startReleasing(): void {
    stopReleasing ??= releaseUnusedRoutes(context, { home, policies, editPorts });
  }

  async function route(policy: Autoscaler, action: Plain<RouteAction>, call: CallOptions): Promise<string | undefined> {
    const { service, addresses, podSelector } = action;
    const { namespace = '', name } = policy.metadata;
    checkAction(policy, action);
    startReleasing();

    const sliceName = { namespace, name: sliceNameOf(service) };
    const [stored, slice] = await Promise.all([
      kube.get<RawService>(SERVICES, { namespace, name: service }, call),
      kube.get<RawSlice>(ENDPOINT_SLICES, sliceName, call),
    ]);
    if (!stored) throw new Refusal('Stale', `Service ${service} is gone`);
    const view = projectService(stored);
    checkService(name, action, view, slice);

    const names = view.ports.map((port) => port.name);
    call.beforeSend?.();
    const ports = await editPorts((table) =>
      allocatePorts(table, { namespace, service, policy: name }, names, clock.now()),
    );
    if ('reason' in ports) throw new Refusal(ports.reason, ports.message);
    if (action.allocateOnly) return undefined;

    const body = renderSlice({ ...AUTOSCALERS, metadata: policy.metadata }, view, { ports, addresses, podSelector });
    // A slice's family cannot be changed.
    const family = slice?.addressType ?? body.addressType;
    if (addresses.length === 0) body.addressType = family;
    else if (family !== body.addressType) await kube.delete(ENDPOINT_SLICES, sliceName, call);
    return (await kube.apply(ENDPOINT_SLICES, sliceName, body, call)).metadata.resourceVersion;
  }

  // Routes may have been left by an earlier process. Without the gateway there is no table, nor a right to read one.
  kube.get(CONFIG_MAPS, { namespace: home, name: PORT_TABLE }, { priority: 'background' }).then(
    (table) => table && startReleasing(),
    () => undefined,
  );

  return {
    ...kind,
    apply: (policy, action, call) =>
      action.case === 'route' ? route(policy, action.value, call) : kind.apply(policy, action, call),
    close() {
      stopReleasing?.();
      stopReleasing = () => undefined;
      kind.close?.();
    },
  };
}

import type { Autoscaler } from '@tideline/api/autoscaler';
import { AUTOSCALERS } from '@tideline/api/registry';
import { routedServices } from '@tideline/api/sources';
import { CONFIG_MAPS, ENDPOINT_SLICES, type StoreView } from '@tideline/kube';
import { errorMessage } from '@tideline/telemetry';
import type { Cancel } from '@tideline/timing';
import {
  freePorts,
  PORT_REST_MS,
  PORT_TABLE,
  projectSlice,
  readPortTable,
  sliceNameOf,
} from '@tideline/workloads/gateway';
import type { PortOwner, RawSlice } from '@tideline/workloads/gateway';
import type { ActuatorContext } from '../kind.ts';
import type { ConfigMap, EditPorts } from './port-store.ts';

const SWEEP_MS = 30_000;
const SOON_MS = 100;

const names = (policy: Autoscaler | undefined, service: string): boolean =>
  policy !== undefined && routedServices(policy.spec).has(service);

/**
 * Deletes the slice and frees the ports of each Service that its policy no longer names, and forgets ports that have
 * rested. No observer decides this, since the policy may be gone.
 */
export function releaseUnusedRoutes(
  { kube, clock, telemetry, namespace: served }: ActuatorContext,
  { home, policies, editPorts }: { home: string; policies: StoreView<Autoscaler>; editPorts: EditPorts },
): Cancel {
  const tables = kube.openStore({
    resource: CONFIG_MAPS,
    namespace: home,
    fieldSelector: `metadata.name=${PORT_TABLE}`,
    project: ({ data }: ConfigMap) => [...readPortTable(data).values()],
  });
  let cancelTimer: Cancel | undefined;
  let due: 'soon' | 'later' | 'never' = 'later';
  let sweeping = Promise.resolve();

  const hasRested = ({ freedAtMs = Infinity }: PortOwner): boolean => clock.now() >= freedAtMs + PORT_REST_MS;

  async function release(owner: PortOwner): Promise<void> {
    const { namespace, service, policy } = owner;
    // The table may be newer than the copy of the policy.
    if (names(await kube.get<Autoscaler>(AUTOSCALERS, { namespace, name: policy }), service)) return;
    const name = { namespace, name: sliceNameOf(service) };
    const slice = await kube.get<RawSlice>(ENDPOINT_SLICES, name);
    const route = slice && projectSlice(slice)?.route;
    if (route && [policy, ''].includes(route.policy))
      await kube.delete(ENDPOINT_SLICES, name, { resourceVersion: route.resourceVersion });
    await editPorts((table) => freePorts(table, owner, clock.now()));
  }

  async function sweep(): Promise<void> {
    if (!policies.fresh) return;
    const owners = [...tables.values()].flat().filter(({ namespace }) => (served ?? namespace) === namespace);
    const unused = owners.filter(
      ({ namespace, service, policy, freedAtMs }) =>
        freedAtMs === undefined && !names(policies.get({ namespace, name: policy }), service),
    );
    const releases = [...new Map(unused.map((owner) => [`${owner.namespace}/${owner.service}`, owner])).values()].map(
      release,
    );
    if (owners.some(hasRested))
      releases.push(editPorts((table) => table.forEach((owner, port) => hasRested(owner) && table.delete(port))));
    for (const result of await Promise.allSettled(releases))
      if (result.status === 'rejected')
        telemetry.log.warn({ error: errorMessage(result.reason) }, 'could not release a route');
  }

  function schedule(when: 'soon' | 'later'): void {
    if (due === 'never' || (due === 'soon' && when === 'soon')) return;
    due = when;
    cancelTimer?.();
    cancelTimer = clock.after(when === 'soon' ? SOON_MS : SWEEP_MS, () => {
      schedule('later');
      sweeping = sweeping.then(sweep);
    });
  }

  const subscriptions = [
    tables.onHealth(() => schedule('soon')),
    policies.onHealth(() => schedule('soon')),
    policies.subscribe((_key, current, previous) => {
      if ([...routedServices(previous?.spec ?? {}).keys()].some((service) => !names(current, service)))
        schedule('soon');
    }),
  ];
  return () => {
    due = 'never';
    cancelTimer?.();
    for (const cancel of subscriptions) cancel();
    tables.close();
  };
}

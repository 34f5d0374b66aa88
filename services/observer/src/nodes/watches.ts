import { isDeepStrictEqual } from 'node:util';
import { boundsOf, poolKeyOf, toNodePolicy, type NodeScaler } from '@tideline/api/node-scaler';
import { summarise } from '@tideline/workloads/nodes';
import { hasStatus } from '@tideline/kube';
import { openProvider, type ProviderOptions } from '@tideline/node-providers';
import type { Cancel } from '@tideline/timing';
import type { Interruption, PolicyWatches } from '@tideline/controller';
import type { NodeTypes } from '@tideline/scaling/nodes';
import type { ObserverContext } from '../context.ts';
import type { Watch } from '../watches.ts';
import type { ClusterView, ViewListener } from './cluster-view.ts';
import { readabilityOf, watchCustomResource, type CustomResourceWatch } from './custom-resources.ts';
import { pollProvider, type ProviderPoller } from './provider-poller.ts';

/** What the watches of all NodeScalers share. */
export interface NodesContext extends ObserverContext {
  scalers: Watch<NodeScaler>;
  viewCluster(listener: ViewListener): ClusterView;
  options: ProviderOptions | undefined;
}

type PoolWatches = PolicyWatches<NodeScaler, NodeTypes>;

// Changes come in bursts, and a summary walks every pod: however busy the cluster, it gets a tenth of the time.
const SHORTEST_GATHER_MS = 20;
const GATHER_PER_SUMMARY = 10;

const report = (reason: string, message: string): Interruption => ({ next: 'report', problem: { reason, message } });

/** For each set of machines, the oldest NodeScaler that names it. */
function driversOf(scalers: Iterable<NodeScaler>): Map<string, NodeScaler> {
  const age = ({ metadata }: NodeScaler): string => metadata.creationTimestamp + metadata.name;
  const youngestFirst = [...scalers].sort((a, b) => (age(a) < age(b) ? 1 : -1));
  return new Map(youngestFirst.map((scaler) => [poolKeyOf(scaler.spec), scaler]));
}

function unsynced({ error }: ClusterView): Interruption {
  if (!error) return { next: 'wait' };
  return report(hasStatus(error, 403) ? 'Forbidden' : 'WatchFailed', `Cannot watch the cluster: ${error.message}`);
}

export function watchPool(context: NodesContext, first: NodeScaler, enqueue: () => void): PoolWatches {
  const { clock, scalers } = context;
  let scaler = first;
  let summaryMs = 0;
  let cancelGather: Cancel | undefined;

  function changed(): void {
    cancelGather ??= clock.after(Math.max(SHORTEST_GATHER_MS, summaryMs * GATHER_PER_SUMMARY), () => {
      cancelGather = undefined;
      enqueue();
    });
  }

  const openPoller = (): ProviderPoller =>
    pollProvider(openProvider(scaler.spec.provider, context, context.options), clock, enqueue);
  const openCustom = (): CustomResourceWatch[] =>
    (scaler.spec.customResources ?? []).map((kind) => watchCustomResource(context, kind, changed));
  let poller = openPoller();
  let custom = openCustom();
  const cluster = context.viewCluster({
    changed,
    nodesMoved: () => {
      poller.hurry();
    },
  });
  const subscriptions = [
    scalers.onHealth(changed),
    scalers.subscribe((_, current, previous) => {
      if (current?.metadata.generation !== previous?.metadata.generation) changed();
    }),
  ];

  function read(): ReturnType<PoolWatches['read']> {
    const drivers = driversOf(scalers.values());
    const driver = drivers.get(poolKeyOf(scaler.spec)) ?? scaler;
    if (driver.metadata.name !== scaler.metadata.name) {
      return report(
        'Conflict',
        `NodeScaler ${driver.metadata.name} already drives these machines; delete one of the two`,
      );
    }
    if (!cluster.synced) return unsynced(cluster);
    const { reading, error, outdated } = poller.latest();
    const states = custom.map((watch) => watch.health().state);
    if (outdated || states.includes('starting')) return { next: 'wait' };
    if (!reading) return report('ProviderUnavailable', `The provider cannot be read: ${error ?? ''}`);

    const startMs = clock.monotonic();
    const records = cluster.records();
    records.owners = records.owners.concat(...custom.map((watch) => watch.values()));
    const summary = summarise(
      records,
      scaler,
      reading.instances,
      [...drivers.values()].filter((other) => other !== driver),
    );
    summaryMs = clock.monotonic() - startMs;
    const stale =
      !cluster.fresh || !scalers.fresh || states.some((state) => state !== 'watching' && state !== 'absent');
    const provided = { size: reading.size, providerMin: reading.min, providerMax: reading.max, providerError: error };
    const input = { policy: toNodePolicy(scaler.spec), pool: { ...summary, ...provided, stale } };
    return { next: 'decide', input, decider: scaler.spec.decider };
  }

  return {
    read,
    update(next) {
      const { provider, customResources } = scaler.spec;
      scaler = next;
      if (!isDeepStrictEqual(provider, next.spec.provider)) {
        poller.close();
        poller = openPoller();
      }
      if (isDeepStrictEqual(customResources, next.spec.customResources)) return;
      for (const watch of custom) watch.close();
      custom = openCustom();
    },
    conditions: () => readabilityOf(custom),
    impairment: () => scalers.problem ?? cluster.problem,
    view({ fields, view: pool }) {
      const { minNodes: min, maxNodes: max } = boundsOf(scaler.spec);
      const { nodes: current, readyNodes: ready, targetNodes: desired } = fields;
      return { capacity: { target: poolKeyOf(scaler.spec), current, ready, desired, min, max }, signals: [], pool };
    },
    acted: () => {
      poller.invalidate();
    },
    close() {
      for (const cancel of [...subscriptions, cancelGather]) cancel?.();
      for (const input of [poller, cluster, ...custom]) input.close();
    },
  };
}

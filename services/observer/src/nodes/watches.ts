import { isDeepStrictEqual } from 'node:util';
import { boundsOf, poolKeyOf, type NodeScaler } from '@tideline/api/node-scaler';
import { NodeActionType } from '@tideline/contracts/nodes';
import { summarise } from '@tideline/workloads/nodes';
import { hasStatus } from '@tideline/kube';
import { openProvider, type PoolReading, type ProviderOptions } from '@tideline/node-providers';
import type { Cancel } from '@tideline/timing';
import type { Interruption, PolicyWatches } from '@tideline/controller';
import type { NodeTypes } from '@tideline/scaling/nodes';
import type { ObserverContext } from '../context.ts';
import type { Watch } from '../watches.ts';
import type { ClusterView, ViewCluster } from './cluster-view.ts';
import { readabilityOf, watchCustomResource, type CustomResourceWatch } from './custom-resources.ts';
import type { Pools } from './pools.ts';
import { pollProvider, type ProviderPoller } from './provider-poller.ts';

/** What the watches of all NodeScalers share. */
export interface NodesContext extends ObserverContext {
  scalers: Watch<NodeScaler>;
  viewCluster: ViewCluster;
  pools: Pools;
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

/** What of one NodeScaler bears on the division of pods between all. */
function bearingOf(scaler: NodeScaler | undefined): string {
  const { backoffUntil, unfit, lastDecision } = scaler?.status ?? {};
  return JSON.stringify([scaler?.metadata.generation, backoffUntil, unfit, lastDecision?.reason]);
}

function providedBy({
  size,
  min,
  max,
  paused,
  failure,
}: PoolReading): Partial<NodeTypes['input']['pool']> & { size: number } {
  return { size, providerMin: min, providerMax: max, providerPaused: paused, providerFailure: failure };
}

function unsynced({ error }: ClusterView): Interruption {
  if (!error) return { next: 'wait' };
  return report(hasStatus(error, 403) ? 'Forbidden' : 'WatchFailed', `Cannot watch the cluster: ${error.message}`);
}

export function watchPool(
  context: NodesContext,
  first: NodeScaler,
  enqueue: () => void,
  checkpoint: () => NodeTypes['checkpoint'] | undefined,
): PoolWatches {
  const { clock, scalers, pools } = context;
  const { name } = first.metadata;
  let scaler = first;
  let askedFor: number | undefined;
  let purchasesSeen = 0;
  let summaryMs = 0;
  let cancelGather: Cancel | undefined;

  function changed(): void {
    cancelGather ??= clock.after(Math.max(SHORTEST_GATHER_MS, summaryMs * GATHER_PER_SUMMARY), () => {
      cancelGather = undefined;
      enqueue();
    });
  }

  function providerChanged(): void {
    enqueue();
    pools.announce(name);
  }

  const openPoller = (): ProviderPoller =>
    pollProvider(openProvider(scaler.spec.provider, context, context.options), clock, providerChanged);
  const openCustom = (): CustomResourceWatch[] =>
    (scaler.spec.customResources ?? []).map((kind) => watchCustomResource(context, kind, changed));
  let poller = openPoller();
  let custom = openCustom();
  const nodesMoved = (): void => {
    poller.hurry();
  };
  const openView = (): ClusterView =>
    context.viewCluster({ changed, nodesMoved }, scaler.spec.consolidation !== undefined);
  let cluster = openView();
  const subscriptions = [
    pools.join(name, {
      changed,
      state: () => ({
        reading: poller.latest().reading,
        error: poller.latest().error,
        askedFor,
        checkpoint: checkpoint(),
      }),
    }),
    scalers.onHealth(changed),
    scalers.subscribe((_, current, previous) => {
      if (bearingOf(current) !== bearingOf(previous)) changed();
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
    askedFor = undefined;
    if (!reading) return report('ProviderUnavailable', `The provider cannot be read: ${error ?? ''}`);

    const startMs = clock.monotonic();
    const records = cluster.records();
    records.owners = records.owners.concat(...custom.map((watch) => watch.values()));
    const nowMs = clock.now();
    const others = [...drivers.values()]
      .filter((other) => other !== driver)
      .map((other) => pools.describe(other, nowMs));
    const { policy, observation } = summarise(
      records,
      pools.describe({ ...driver, spec: scaler.spec }, nowMs),
      others,
      nowMs,
    );
    purchasesSeen = pools.purchases;
    summaryMs = clock.monotonic() - startMs;
    const stale =
      !cluster.fresh || !scalers.fresh || states.some((state) => state !== 'watching' && state !== 'absent');
    const input = { policy, pool: { ...observation, ...providedBy(reading), providerError: error, stale } };
    return { next: 'decide', input, decider: scaler.spec.decider };
  }

  return {
    read,
    update(next) {
      const { provider, customResources, consolidation } = scaler.spec;
      scaler = next;
      if (!consolidation !== !next.spec.consolidation) {
        const last = cluster;
        cluster = openView();
        last.close();
      }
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
    // Two pools that decided on different views of the pods could both buy for the same ones.
    isOutdated({ case: kind, value: action }) {
      if (kind !== 'nodes' || action.type !== NodeActionType.PROVISION) return undefined;
      if (purchasesSeen !== pools.purchases) return Promise.resolve(true);
      pools.purchases += 1;
      askedFor = action.to;
      return undefined;
    },
    acted({ case: kind, value: action }) {
      if (kind === 'nodes' && action.from !== action.to) poller.invalidate();
      else enqueue();
    },
    close() {
      for (const cancel of [...subscriptions, cancelGather]) cancel?.();
      for (const input of [poller, cluster, ...custom]) input.close();
    },
  };
}

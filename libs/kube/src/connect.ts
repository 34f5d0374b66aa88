import type { Duplex } from 'node:stream';
import type { ObservableResult } from '@opentelemetry/api';
import { gauge, type Telemetry } from '@tideline/telemetry';
import type { Clock } from '@tideline/timing';
import type { KubeClient } from './client.ts';
import { openConnectionPool } from './connection-pool.ts';
import { createDiscovery } from './discovery.ts';
import { hasStatus } from './kube-error.ts';
import { loadClusterAccess, type KubeconfigOptions } from './kubeconfig.ts';
import { openStore } from './open-store.ts';
import { createRequester } from './requester.ts';
import type { ObjectName } from './resource.ts';
import type { OpenStore, Store } from './store.ts';
import type { Transport } from './transport.ts';
import { createVerbs } from './verbs.ts';
import { createWatch, type WatchTiming } from './watch.ts';

export type Kube = KubeClient & { openStore: OpenStore };

/** What it takes to reach a pod from outside the cluster, as the same user. */
export interface PodAccess {
  /** Undefined for a user who has none, such as one with a client certificate. */
  bearerToken(): string | undefined;
  /** Joins a stream to a pod's port, through the API server. It settles when either side ends. */
  forwardPort(pod: ObjectName, port: number, local: Duplex): Promise<void>;
  /** The same for a Service's named port that speaks WebSocket, through the API server's proxy. */
  proxyService(service: ObjectName, port: string, local: Duplex): Promise<void>;
}

export type KubeOptions = KubeconfigOptions & ClientSettings;

export interface ClientSettings {
  clock: Clock;
  telemetry: Telemetry;
  /** Calls under way at once, watches aside, which the namespaces share fairly. Defaults to 32. */
  maxInFlight?: number | undefined;
  /** Defaults to a period of 12 s and a grace of 6 s. */
  watchTiming?: WatchTiming;
}

/** Reads the configuration and credentials. It makes no call, so it succeeds while the API server is down. */
export async function connectKube(options: KubeOptions): Promise<Kube & PodAccess> {
  const access = await loadClusterAccess(options);
  const pool = await openConnectionPool(access, options);
  return {
    ...createKube(pool, access.namespace, options),
    bearerToken: () => pool.bearerToken(),
    forwardPort: async (...route) => (await import('./port-forward.ts')).forwardPort(pool, ...route),
    proxyService: async (...route) => (await import('./port-forward.ts')).proxyService(pool, ...route),
  };
}

/** A client over any transport, which it closes at its own end. */
export function createKube(transport: Transport, namespace: string, settings: ClientSettings): Kube {
  const { clock, telemetry, maxInFlight = 32, watchTiming = { periodMs: 12_000, graceMs: 6000 } } = settings;
  const requester = createRequester({ transport, clock, telemetry, maxInFlight });
  const { request } = requester;
  const api = { request, watch: createWatch(transport, clock, watchTiming), clock };
  const stores = new Map<Pick<Store<unknown>, 'fresh' | 'error' | 'close'>, string>();
  let closed = false;

  function observeStale(result: ObservableResult<{ resource: string }>): void {
    for (const [resource, entries] of Map.groupBy(stores, ([, plural]) => plural)) {
      // A kind that is not installed has nothing to be stale about.
      const stale = entries.filter(([store]) => !store.fresh && !hasStatus(store.error, 404));
      result.observe(stale.length, { resource });
    }
  }
  const staleWatches = gauge(telemetry.meter, 'tideline_kube_stale_watches');
  staleWatches.addCallback(observeStale);

  return {
    ...createVerbs(request),
    namespace,
    request,
    discover: createDiscovery(request, clock),
    openStore(storeOptions) {
      const lifetime = new AbortController();
      const store = openStore(api, storeOptions, telemetry.log, lifetime);
      stores.set(store, storeOptions.resource.plural);
      lifetime.signal.addEventListener('abort', () => stores.delete(store));
      if (closed) store.close();
      return store;
    },
    close() {
      closed = true;
      staleWatches.removeCallback(observeStale);
      for (const store of stores.keys()) store.close();
      requester.close();
      transport.close();
      return Promise.resolve();
    },
  };
}

import { isOperatorEndpoint, sourceNameOf, type SourceName } from '@tideline/api/sources';
import type { Kube } from '@tideline/kube';
import type { Telemetry } from '@tideline/telemetry';
import type { Clock } from '@tideline/timing';
import { createAddressGuard } from './address-guard.ts';
import { createConnectionPool } from './connection-pool.ts';
import type { OperatorOptions, SourceLoaders } from './factory.ts';
import { proxiesFrom } from './http-client/proxies.ts';
import { createShares } from './fairness/namespace-share.ts';
import type { SourceHub } from './hub.ts';
import { loaders } from './loaders.ts';
import { createPushedValues } from './pushed-values.ts';
import { Poller, type PollerServices } from './reading/poller.ts';
import { readKey } from './reading/read-key.ts';
import { createReadMetrics } from './reading/read-metrics.ts';
import { Reader } from './reading/reader.ts';
import { createSharedTimers } from './reading/shared-timers.ts';

export interface SourceHubOptions {
  clock: Clock;
  telemetry: Pick<Telemetry, 'log' | 'meter'>;
  /** Without it, sources that need Secrets or pods fail. */
  kube?: Kube | undefined;
  /** Addresses and CIDR ranges that policies may reach although the guard would refuse them. */
  allowedAddresses?: readonly string[] | undefined;
  cloudIdentityNamespaces?: readonly string[] | undefined;
  cloudEndpoints?: readonly string[] | undefined;
  env: OperatorOptions['env'];
  /** Readers to use in place of the built-in ones. */
  loaders?: Partial<SourceLoaders>;
  random?: () => number;
}

function servicesFor(options: SourceHubOptions): PollerServices {
  const { clock, telemetry, kube, env, cloudEndpoints = [] } = options;
  const mistaken = cloudEndpoints.find((endpoint) => !isOperatorEndpoint(endpoint));
  if (mistaken)
    throw new RangeError(`"${mistaken}" is not a cloud endpoint; write one such as https://*.stack.example`);
  const loaded = new Map<SourceName, ReturnType<PollerServices['load']>>();
  return {
    clock,
    kube,
    log: telemetry.log,
    operator: { env, cloudIdentityNamespaces: options.cloudIdentityNamespaces ?? [], cloudEndpoints },
    guard: { ...createAddressGuard(options.allowedAddresses), proxyFor: proxiesFrom(env) },
    pool: createConnectionPool(clock),
    pushed: createPushedValues(clock),
    timers: createSharedTimers(clock),
    shareOf: createShares(clock),
    metrics: createReadMetrics(telemetry.meter),
    random: options.random ?? Math.random,
    load(name) {
      const loading =
        loaded.get(name) ?? ((options.loaders?.[name] ?? loaders[name])() as ReturnType<PollerServices['load']>);
      loaded.set(name, loading);
      return loading;
    },
  };
}

/** Throws a RangeError for an allowed address that is neither an IP address nor a CIDR range, or a bad endpoint. */
export function createSourceHub(options: SourceHubOptions): SourceHub {
  const services = servicesFor(options);
  const pollers = new Map<string, Poller>();

  return {
    follow(request, listener) {
      const key = readKey(request);
      const poller = pollers.get(key) ?? new Poller(request, services);
      pollers.set(key, poller);
      const subscriber = { intervalMs: request.intervalMs, listener };
      poller.join(subscriber, request.startAfterMs ?? 0);
      return {
        refresh() {
          poller.hint();
        },
        close() {
          if (!poller.leave(subscriber) || pollers.get(key) !== poller) return;
          pollers.delete(key);
          void poller.close();
        },
      };
    },
    async readOnce(request) {
      const reader = new Reader(request, services);
      const result = await reader.read('start');
      void reader.close();
      services.metrics.finished(sourceNameOf(request.spec), result, result.finishedAtMs - result.startedAtMs);
      return result;
    },
    push(value) {
      services.pushed.set(value);
    },
    async close() {
      const closing = [...pollers.values()].map((poller) => poller.close());
      pollers.clear();
      services.pushed.close();
      await Promise.all([...closing, services.pool.close()]);
    },
  };
}

import {
  redirectOf,
  redisTarget,
  replyOf,
  type RedisLogin,
  type RedisSettings,
  type Send,
} from '@tideline/connections/redis';
import type { Endpoint } from '@tideline/connections';
import type { Cancel } from '@tideline/timing';
import type { Lease } from '../connection-pool.ts';
import type { SourceContext } from '../factory.ts';
import { SourceError } from '../source-error.ts';
import type { Measurement } from '../source.ts';
import { UNCHECKED_REPLICA } from './replication.ts';
import { leaseMasterFinder, type MasterFinder } from './sentinel.ts';
import { leaseRedisServer, type RedisServer } from './server.ts';

interface Servers {
  context: SourceContext;
  seeds: [Endpoint, ...Endpoint[]];
  login: RedisLogin;
  cluster: boolean;
  sentinels: Lease<MasterFinder> | undefined;
}

const MAX_REDIRECTS = 5;

function classify(error: unknown): unknown {
  const reply = replyOf(error);
  if (reply === undefined || /^(LOADING|CLUSTERDOWN|MASTERDOWN|BUSY|ERR max number)/.test(reply)) return error;
  const refused = /^(WRONGPASS|NOAUTH|NOPERM|ERR invalid password|ERR AUTH)/.test(reply);
  return new SourceError(refused ? 'AuthenticationFailed' : 'QueryFailed', reply);
}

// While a slot migrates, its new node serves only commands that are announced one by one.
function announcing(send: Send): Send {
  return async (command, ...args) => (await Promise.all([send('asking'), send(command, ...args)]))[1];
}

/** The way to the server that holds some keys, kept up through failovers and moved slots. */
export class Route {
  readonly #servers: Servers;
  readonly #keys: readonly string[];
  readonly #hint: () => void;
  #current: { endpoint: Endpoint; lease: Lease<RedisServer>; watches: Cancel[] } | undefined;
  #next: Endpoint;
  #failures = 0;
  #closed = false;

  constructor(servers: Servers, keys: readonly string[], hint: () => void) {
    this.#servers = servers;
    this.#keys = keys;
    this.#hint = hint;
    this.#next = servers.seeds[0];
  }

  async use<T>(signal: AbortSignal, work: (send: Send) => Promise<T>): Promise<T> {
    const { seeds, sentinels } = this.#servers;
    try {
      if (sentinels) this.#next = await sentinels.value.find();
      let asking = false;
      for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        try {
          return await this.#serverAt(this.#next).use(signal, asking ? (send) => work(announcing(send)) : work);
        } catch (error) {
          asking = this.#redirect(error);
        }
      }
      throw new Error('the nodes of the cluster disagree about who holds the key');
    } catch (error) {
      this.#next = seeds[++this.#failures % seeds.length] ?? seeds[0];
      throw classify(error);
    }
  }

  /** Adds what is amiss with the server that was used last. */
  withWarnings(measurement: Measurement): Measurement {
    return this.#current?.lease.value.isUncheckedReplica()
      ? { ...measurement, warnings: [...(measurement.warnings ?? []), UNCHECKED_REPLICA] }
      : measurement;
  }

  close(): void {
    this.#closed = true;
    this.#leave();
  }

  /** Turns to the node that the error names, and returns whether that needs ASKING. Any other error is thrown. */
  #redirect(error: unknown): boolean {
    const redirect = redirectOf(error, this.#next);
    if (!redirect) throw error;
    if (!this.#servers.cluster) throw new SourceError('InvalidSettings', 'this is a Redis Cluster; set cluster: true');
    this.#next = redirect.to;
    return redirect.asking;
  }

  #leave(): void {
    for (const cancel of this.#current?.watches ?? []) cancel();
    this.#current?.lease.release();
  }

  #serverAt(endpoint: Endpoint): RedisServer {
    if (this.#closed) throw new Error('the source was closed');
    if (this.#current?.endpoint.host !== endpoint.host || this.#current.endpoint.port !== endpoint.port) {
      this.#leave();
      const lease = leaseRedisServer(this.#servers.context, endpoint, this.#servers.login);
      this.#current = { endpoint, lease, watches: this.#keys.map((key) => lease.value.changes.watch(key, this.#hint)) };
    }
    return this.#current.lease.value;
  }
}

/** A server, or a cluster, or a master with its Sentinels. */
export class Deployment {
  readonly #servers: Servers;
  #routes: Route[] = [];

  constructor(settings: RedisSettings, context: SourceContext) {
    const { seeds, login, cluster, sentinel } = redisTarget(settings);
    const sentinels = sentinel && leaseMasterFinder(context, { sentinels: seeds, ...sentinel });
    this.#servers = { context, seeds, login, cluster, sentinels };
  }

  get isCluster(): boolean {
    return this.#servers.cluster;
  }

  /** `hint` is called when one of the keys changes after it was read. */
  route(keys: readonly string[], hint: () => void): Route {
    const route = new Route(this.#servers, keys, hint);
    this.#routes = this.#routes.concat(route);
    return route;
  }

  close(): void {
    for (const route of this.#routes) route.close();
    this.#servers.sentinels?.release();
  }
}

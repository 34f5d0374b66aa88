import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { experimental, status, type ChannelOptions } from '@grpc/grpc-js';
import { errorMessage } from '@tideline/telemetry';
import { joinHostPort, type HostPort } from './address.ts';

/** Gives the IP addresses to connect to for a host, or throws. */
export type Lookup = (host: string) => Promise<string[]>;

interface Plan {
  addresses: HostPort[];
  lookup: Lookup;
}

const SCHEME = 'tideline';
const PLAN_OPTION = 'tideline.resolver_plan';
const REFRESH_INTERVAL_MS = 3000;
const RETRY_DELAY_MS = 500;

async function systemLookup(host: string): Promise<string[]> {
  return isIP(host) ? [host] : (await lookup(host, { all: true })).map(({ address }) => address);
}

/** grpc-js resolves a name again only when a connection fails, so it never finds a new replica. This one polls. */
class PollingResolver implements experimental.Resolver {
  readonly #listener: experimental.ResolverListener;
  readonly #plan: Plan;
  readonly #known = new Map<HostPort, string[]>();
  #timer: NodeJS.Timeout | undefined;
  #retry: NodeJS.Timeout | undefined;
  #reported = '';
  #resolving = false;

  constructor(_target: experimental.GrpcUri, listener: experimental.ResolverListener, options: ChannelOptions) {
    this.#listener = listener;
    this.#plan = options[PLAN_OPTION] as Plan;
  }

  static getDefaultAuthority(target: experimental.GrpcUri): string {
    return target.path;
  }

  updateResolution(): void {
    // A caller that asks is owed an answer, even an unchanged one.
    this.#reported = '';
    if (this.#timer) {
      // While a server is down, the balancer asks again after every answer. Without a pause that would never yield.
      this.#retry ??= setTimeout(() => {
        this.#retry = undefined;
        void this.#resolve();
      }, RETRY_DELAY_MS).unref();
      return;
    }
    this.#timer = setInterval(() => void this.#resolve(), REFRESH_INTERVAL_MS).unref();
    void this.#resolve();
  }

  destroy(): void {
    clearInterval(this.#timer);
    clearTimeout(this.#retry);
    this.#timer = undefined;
    this.#retry = undefined;
  }

  async #resolve(): Promise<void> {
    if (this.#resolving) return;
    this.#resolving = true;
    let details = 'the name has no address';
    await Promise.all(
      this.#plan.addresses.map(async (address) => {
        try {
          this.#known.set(address, await this.#plan.lookup(address.host));
        } catch (error) {
          // The addresses found before stay in use while DNS is down.
          details = `cannot resolve ${address.host}: ${errorMessage(error)}`;
        }
      }),
    );
    this.#resolving = false;
    if (this.#timer) this.#report(details);
  }

  #report(details: string): void {
    const found = [...this.#known].flatMap(([{ port }, hosts]) => hosts.map((host) => ({ host, port })));
    const summary =
      found
        .map(({ host, port }) => joinHostPort(host, port))
        .sort()
        .join() || details;
    if (summary === this.#reported) return;
    this.#reported = summary;
    const result =
      found.length > 0
        ? experimental.statusOrFromValue(found.map((address) => ({ addresses: [address] })))
        : experimental.statusOrFromError<experimental.Endpoint[]>({ code: status.UNAVAILABLE, details });
    this.#listener(result, {}, null, '');
  }
}

/** The target and options of a channel that spreads calls over every address, and follows changes. */
export function balancedTarget(
  addresses: HostPort[],
  lookupHost: Lookup = systemLookup,
): { target: string; options: ChannelOptions } {
  experimental.registerResolver(SCHEME, PollingResolver);
  const [authority = ''] = addresses.map(({ host, port }) => joinHostPort(host, port));
  return {
    target: `${SCHEME}:///${authority}`,
    options: {
      [PLAN_OPTION]: { addresses, lookup: lookupHost } satisfies Plan,
      'grpc.service_config': JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
    },
  };
}

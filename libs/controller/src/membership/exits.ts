import { Health } from '@tideline/contracts/external/external/grpc/health';
import { createClient, isRefusal, type ClientOptions } from '@tideline/rpc';
import { backoffMs, sleep, type Clock } from '@tideline/timing';
import type { Member } from './lease.ts';

/** Learns that a peer's process has ended from its host, which is sooner than its Lease can tell. */
export interface Exits {
  /** Watches these peers, and no others. */
  follow(peers: Member[]): void;
  /** The monotonic time at which the process of this epoch was found gone. */
  foundAtMs(peer: Member): number | undefined;
}

export interface ExitOptions {
  clock: Clock;
  /** How to reach the peer at an address. Absent means that no peer is watched. */
  dial: ((address: string) => ClientOptions) | undefined;
  onExit: () => void;
}

const RECONNECT = { firstMs: 50, maxMs: 2000 };

/**
 * Holds a stream to the peer's health service, which every release has. It resolves to true once a peer that has
 * answered refuses the connection. Silence proves nothing: the peer may be slow, frozen or cut off. Nor does a refusal
 * from one that never answered: a firewall may reject it, or its address may be wrong.
 */
async function untilExit(clock: Clock, endpoint: ClientOptions, signal: AbortSignal): Promise<boolean> {
  const client = createClient(Health, endpoint);
  let [answered, failures] = [false, 0];
  async function hold(): Promise<void> {
    const statuses = client.watch({}, { signal })[Symbol.asyncIterator]();
    while (!(await statuses.next()).done) [answered, failures] = [true, 0];
  }
  const provesExit = (error: unknown): boolean => answered && isRefusal(error);
  try {
    while (!signal.aborted) {
      if (await hold().then(() => false, provesExit)) return true;
      await sleep(clock, backoffMs(++failures, RECONNECT), signal);
    }
    return false;
  } finally {
    client.close();
  }
}

export function watchExits({ clock, dial, onExit }: ExitOptions): Exits {
  const watched = new Map<string, { stop: AbortController; foundAtMs?: number }>();

  function start({ epoch, address }: Member): void {
    if (!dial) return;
    const watch: { stop: AbortController; foundAtMs?: number } = { stop: new AbortController() };
    watched.set(epoch, watch);
    untilExit(clock, dial(address), watch.stop.signal).then(
      (exited) => {
        if (!exited) return;
        watch.foundAtMs = clock.monotonic();
        onExit();
      },
      // An address that cannot be dialled leaves the peer to its Lease.
      () => undefined,
    );
  }

  return {
    follow(peers) {
      for (const [epoch, { stop }] of watched) {
        if (peers.some((peer) => peer.epoch === epoch)) continue;
        stop.abort();
        watched.delete(epoch);
      }
      for (const peer of peers) if (!watched.has(peer.epoch)) start(peer);
    },
    foundAtMs: ({ epoch }) => watched.get(epoch)?.foundAtMs,
  };
}

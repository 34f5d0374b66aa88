import { ObserverService } from '@tideline/contracts/observer';
import type { Membership } from '@tideline/controller/membership';
import { createClient, type Call, type Client, type ClientOptions, type Listener } from '@tideline/rpc';

export interface Peer {
  identity: string;
  client: Client<typeof ObserverService>;
}

/** The other observers, which hold the rest of the policies. */
export interface Peers {
  /** Those to pass a call on to: none, if it has been passed on already. */
  for(call: Call): Peer[];
  close(): void;
}

const FORWARDED_HEADER = 'tideline-forwarded';
export const FORWARDED = { metadata: { [FORWARDED_HEADER]: 'true' } };
const PEER_TIMEOUT_MS = 3000;

export const isForwarded = (call: Call): boolean => call.metadata(FORWARDED_HEADER) !== undefined;

export function peerEndpoint(address: string, { tls, network }: Listener): ClientOptions {
  return { address, tls, network, serverName: 'tideline-observer', timeoutMs: PEER_TIMEOUT_MS };
}

export function createPeers(membership: Membership, listen: Listener): Peers {
  const clients = new Map<string, Peer['client']>();

  function dropDeparted(): void {
    const present = new Set(membership.peers().map(({ address }) => address));
    for (const [address, client] of clients) {
      if (present.has(address)) continue;
      client.close();
      clients.delete(address);
    }
  }

  function clientOf(address: string): Peer['client'] {
    const client = clients.get(address) ?? createClient(ObserverService, peerEndpoint(address, listen));
    clients.set(address, client);
    return client;
  }

  const unsubscribe = membership.onChange(dropDeparted);
  return {
    for(call) {
      if (isForwarded(call)) return [];
      return membership
        .peers()
        .flatMap(({ identity, address, self }) => (self ? [] : { identity, client: clientOf(address) }));
    },
    close() {
      unsubscribe();
      for (const client of clients.values()) client.close();
    },
  };
}

// undici's index also loads fetch, WebSocket and a cache, and replaces the dispatcher of Node's own fetch.
import type { Socket } from 'node:net';
import type * as Undici from 'undici';
// @ts-expect-error Only the index has types.
import tunnel from 'undici/lib/api/api-connect.js';
// @ts-expect-error Only the index has types.
import connector from 'undici/lib/core/connect.js';
// @ts-expect-error Only the index has types.
import client from 'undici/lib/dispatcher/client.js';
// @ts-expect-error Only the index has types.
import proxyAgent from 'undici/lib/dispatcher/proxy-agent.js';

export const Client = client as typeof Undici.Client;
export const ProxyAgent = proxyAgent as typeof Undici.ProxyAgent;
/** A client that can ask a proxy for a tunnel. The index would add that method to every client. */
export const tunnelClient = (origin: URL, options: object): Undici.Dispatcher =>
  Object.assign(new Client(origin, options), { connect: tunnel as Undici.Dispatcher['connect'] });
/** The published type leaves out that a connector returns its socket. */
export const buildConnector = connector as (
  options: Undici.buildConnector.BuildOptions,
) => (...call: Parameters<Undici.buildConnector.connector>) => Socket;

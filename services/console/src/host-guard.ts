import { isIP } from 'node:net';

/**
 * A page on another site can point its own name at this server (DNS rebinding), but the browser then sends that name
 * as the Host. An IP address cannot be rebound.
 */
export function isExpectedHost(header: string | undefined, allowed: readonly string[]): boolean {
  const [, ipv6, name] = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/.exec(header?.toLowerCase() ?? '') ?? [];
  const host = ipv6 ?? name ?? '';
  return isIP(host) !== 0 || ['localhost', ...allowed].some((known) => known.toLowerCase() === host);
}

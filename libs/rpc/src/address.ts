import { BlockList, isIP, isIPv6 } from 'node:net';

export interface HostPort {
  host: string;
  port: number;
}

export function joinHostPort(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${String(port)}`;
}

/** Reads `host:port`, or several separated by commas. gRPC's `dns:///` prefix is allowed. */
export function parseAddresses(text: string): HostPort[] {
  return text.split(',').map((part) => {
    const [, ipv6, name, port] = /^(?:dns:\/\/\/)?(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(part.trim()) ?? [];
    const host = ipv6 ?? name;
    if (!host || Number(port) < 1 || Number(port) > 65_535) {
      throw new Error(`"${part.trim()}" is not a gRPC address: write host:port, such as decider:7402`);
    }
    return { host, port: Number(port) };
  });
}

export function isLoopback(host: string): boolean {
  if (!isIP(host)) return host.toLowerCase() === 'localhost';
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return loopback.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');
}

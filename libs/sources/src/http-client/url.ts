import { SourceError } from '../source-error.ts';

export function httpUrlOf(text: string | URL, base?: URL): URL {
  const url = URL.parse(String(text), base?.href);
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw base
    ? new SourceError('InvalidReply', `${base.origin} redirects to something other than an http or https URL`)
    : new SourceError('InvalidSettings', 'the URL is not valid; write one such as https://host:8443/path');
}

/** Adds a path to a server's URL, keeping the prefix and the query that the URL has. */
export function urlUnder(base: string, path: string, query: Record<string, string> = {}): URL {
  const url = httpUrlOf(base);
  url.pathname = url.pathname.replace(/\/$/, '') + path;
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return url;
}

/** Credentials go only to the origin that they were given for, or from its port 80 to its port 443. */
export function mayCarryCredentials(first: URL, next: URL): boolean {
  if (first.origin === next.origin) return true;
  return next.protocol === 'https:' && first.hostname === next.hostname && !first.port && !next.port;
}

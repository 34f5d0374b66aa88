import type { IncomingHttpHeaders } from 'node:http';
import { SourceError, type FailureReason } from '../source-error.ts';

export interface HttpReply {
  /** Who answered, after any redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  /** Decompressed and decoded, without a byte order mark. */
  text: string;
  /** A redirect left the origin, so this answer is to a request without credentials. */
  credentialsWithheld?: boolean;
}

const REASONS: Record<number, FailureReason> = {
  401: 'AuthenticationFailed',
  403: 'AuthenticationFailed',
  404: 'NotFound',
  429: 'RateLimited',
};

/** A URL for messages: without its query, which may hold a key. */
export function placeOf(url: URL): string {
  return url.origin + url.pathname;
}

/**
 * Throws unless the status is 2xx. The body is never quoted: a policy could otherwise read, in its own status,
 * any page that the observer can reach. `detail` is what the caller took from an error of its own protocol.
 */
export function expectOk(reply: HttpReply, detail?: string): HttpReply {
  const { status } = reply;
  if (status >= 200 && status < 300) return reply;
  const reason = REASONS[status] ?? (status >= 500 ? 'SourceUnreachable' : 'QueryFailed');
  const withheld = reason === 'AuthenticationFailed' && reply.credentialsWithheld;
  const cause = withheld ? 'credentials do not follow a redirect to another host; name that host, or a proxy' : detail;
  const ending = cause ? `: ${cause.slice(0, 300)}` : '';
  throw new SourceError(reason, `${placeOf(reply.url)} answered ${String(status)}${ending}`);
}

export function jsonOf(reply: HttpReply): unknown {
  try {
    return JSON.parse(reply.text);
  } catch {
    throw new SourceError('InvalidReply', `the reply of ${placeOf(reply.url)} is not JSON`);
  }
}

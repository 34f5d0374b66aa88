import { validateHeaderName, validateHeaderValue } from 'node:http';
import type { HttpAccess } from '@tideline/api/sources';
import { SourceError } from '../source-error.ts';

// These frame the request, and a policy that set them could smuggle a second one onto a shared connection.
const FRAMING_HEADERS = new Set([
  'connection',
  'content-length',
  'expect',
  'keep-alive',
  'te',
  'transfer-encoding',
  'upgrade',
]);

// Secrets made with `echo` or from a file end in a line break that is no part of the value.
const withoutLineEnd = (text: string): string => text.replace(/\r?\n$/, '');

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${withoutLineEnd(username)}:${withoutLineEnd(password)}`).toString('base64')}`;
}

function checkedHeader([name, value]: [string, string]): [string, string] {
  const header: [string, string] = [name.toLowerCase(), value.trim()];
  if (FRAMING_HEADERS.has(header[0])) throw new SourceError('InvalidSettings', `the header ${name} cannot be set`);
  try {
    validateHeaderName(header[0]);
    validateHeaderValue(...header);
  } catch {
    throw new SourceError('InvalidSettings', `the header ${name} holds a line break or another forbidden character`);
  }
  return header;
}

/** The headers that the settings ask for, in lower case. All of them count as credentials. */
export function configuredHeaders({ headers = {}, auth = {} }: HttpAccess): Record<string, string> {
  const { basic, bearerToken, apiKey } = auth;
  const entries = Object.entries(headers);
  if (basic) entries.push(['authorization', basicAuthorization(basic.username ?? '', basic.password ?? '')]);
  if (bearerToken !== undefined) entries.push(['authorization', `Bearer ${bearerToken.trim()}`]);
  if (apiKey?.header) entries.push([apiKey.header, apiKey.value]);
  return Object.fromEntries(entries.map(checkedHeader));
}

/** The URL with an API key in its query, or without it where credentials may not go. */
export function withKeyParameter(url: URL, { auth }: HttpAccess, trusted: boolean): URL {
  if (!auth?.apiKey?.parameter) return url;
  const result = new URL(url);
  if (trusted) result.searchParams.set(auth.apiKey.parameter, auth.apiKey.value.trim());
  else result.searchParams.delete(auth.apiKey.parameter);
  return result;
}

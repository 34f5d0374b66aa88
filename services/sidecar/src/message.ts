export type Headers = Record<string, string>;

export interface Message {
  /** The source's name for it, which stays the same when it is delivered again. */
  id: string;
  body: Buffer;
  headers: Headers;
}

/** The headers that travel with a message, whatever carries it. */
const CARRIED_HEADERS = ['content-type', 'traceparent', 'tracestate', 'baggage'];

const LONGEST_HEADER = 8192;

/** Text that every carrier accepts as a header value. */
export function headerText(text: string): string {
  return text.replace(/[^\x20-\x7e]/g, '?').slice(0, 512);
}

/** Picks the carried headers. One that HTTP could not send is dropped, so that it cannot fail its message. */
export function carriedHeaders(lookUp: (name: string) => unknown): Headers {
  const headers: Headers = {};
  for (const name of CARRIED_HEADERS) {
    const found = lookUp(name);
    const value = Buffer.isBuffer(found) ? found.toString() : found;
    if (typeof value === 'string' && value.length <= LONGEST_HEADER && /^[\x20-\x7e]+$/.test(value)) {
      headers[name] = value;
    }
  }
  return headers;
}

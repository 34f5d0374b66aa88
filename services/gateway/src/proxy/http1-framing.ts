// Finds where HTTP/1 messages begin and end (RFC 9112), so that their bytes can be passed on unchanged. Node's own
// server and client would parse and rebuild each message, at several times the processor time and memory.
// Whatever two parsers could read differently is refused, since that is how requests are smuggled.
import type { RequestView } from '../answers.ts';

export class FramingError extends Error {}

export const MAX_HEAD_BYTES = 65_536;

const TOKEN = "[-!#$%&'*+.^`|~\\w]+";
const FIELDS = `(?:${TOKEN}:[^\\0\\r\\n]*\\r\\n)*\\r\\n$`;
const REQUEST_LINE = `^(${TOKEN}) ([^\\0- \\x7f]+) HTTP/1\\.([01])\\r\\n`;
const REQUEST = new RegExp(REQUEST_LINE + FIELDS);
const RESPONSE = new RegExp(`^HTTP/1\\.([01]) ([1-9]\\d\\d)(?: [^\\0\\r\\n]*)?\\r\\n${FIELDS}`);
const FRAMING_FIELD = /\r\n(content-length|transfer-encoding|connection):[ \t]*([^\r]*)/g;
const CHUNK_SIZE = /^([\da-f]{1,13})(?:[ \t]*;[^\0\r\n]*)?\r\n$/i;
const TRAILER = new RegExp(`^${TOKEN}:[^\\0\\r\\n]*\\r\\n$`);
const END_OF_HEAD = Buffer.from('\r\n\r\n');
const MAX_LINE_BYTES = 16_384;

export const STARTS_AS_REQUEST = new RegExp(REQUEST_LINE);

/** A count of bytes, or how else the end of a body is found. */
type BodyLength = number | 'chunked' | 'untilClose';

interface Framing {
  length: BodyLength | undefined;
  /** The connection may carry another message. */
  persistent: boolean;
}

/** The head as text, one character for each byte, or undefined until all of it is there. */
export function headIn(bytes: Buffer): string | undefined {
  const end = bytes.indexOf(END_OF_HEAD);
  return end < 0 || end + 4 > MAX_HEAD_BYTES ? undefined : bytes.toString('latin1', 0, end + 4);
}

function lengthOf(name: string, value: string, minor: string): BodyLength {
  if (name === 'content-length' && /^\d{1,15}[ \t]*$/.test(value)) return Number(value);
  if (name === 'transfer-encoding' && minor === '1' && /^(?:(?:gzip|deflate), ?)?chunked[ \t]*$/.test(value))
    return 'chunked';
  throw new FramingError(`its ${name} is not valid`);
}

function framingOf(lowerCase: string, minor: string): Framing {
  let length: BodyLength | undefined;
  let options = '';
  FRAMING_FIELD.lastIndex = 0;
  for (let match = FRAMING_FIELD.exec(lowerCase); match; match = FRAMING_FIELD.exec(lowerCase)) {
    const [, name = '', value = ''] = match;
    if (name === 'connection') options += `${value},`;
    else if (length === undefined) length = lengthOf(name, value, minor);
    else throw new FramingError('it gives its length twice');
  }
  if (options.includes('content-length') || options.includes('transfer-encoding'))
    throw new FramingError('it asks for its length to be dropped');
  return { length, persistent: !options.includes('close') && (minor === '1' || options.includes('keep-alive')) };
}

/** Follows one message through the bytes of a connection, from the first byte of its head. */
class Message {
  done = false;
  readonly endsAtClose: boolean;
  /** Bytes to pass before `#next` is expected. */
  #left: number;
  #next: 'end' | 'size' | 'lineEnd' | 'trailer';
  #line = '';

  constructor(headBytes: number, length: BodyLength) {
    this.endsAtClose = length === 'untilClose';
    this.#left = headBytes + (typeof length === 'number' ? length : this.endsAtClose ? Infinity : 0);
    this.#next = length === 'chunked' ? 'size' : 'end';
  }

  /** How many of these next bytes belong to the message. Throws a FramingError for a chunk that is not valid. */
  take(bytes: Buffer): number {
    let at = 0;
    while (at < bytes.length && !this.done) {
      if (this.#left === 0) at = this.#takeLine(bytes, at);
      const passed = Math.min(this.#left, bytes.length - at);
      at += passed;
      this.#left -= passed;
      this.done = this.#left === 0 && this.#next === 'end';
    }
    return at;
  }

  #takeLine(bytes: Buffer, from: number): number {
    const to = bytes.indexOf(10, from) + 1 || bytes.length;
    const line = this.#line + bytes.toString('latin1', from, to);
    if (line.length > MAX_LINE_BYTES) throw new FramingError('a line of its chunks is too long');
    const whole = line.endsWith('\n');
    this.#line = whole ? '' : line;
    if (whole) this.#endLine(line);
    return to;
  }

  #endLine(line: string): void {
    const size = this.#next === 'size' ? CHUNK_SIZE.exec(line)?.[1] : undefined;
    if (size !== undefined) {
      this.#left = Number.parseInt(size, 16);
      this.#next = this.#left === 0 ? 'trailer' : 'lineEnd';
    } else if (line === '\r\n' && this.#next !== 'size') this.#next = this.#next === 'trailer' ? 'end' : 'size';
    else if (this.#next !== 'trailer' || !TRAILER.test(line)) throw new FramingError('its chunks are not valid');
  }
}

export class Request extends Message implements RequestView {
  readonly method: string;
  readonly path: string;
  readonly persistent: boolean;
  readonly hasBody: boolean;
  readonly #head: string;

  /** Throws a FramingError. */
  constructor(head: string) {
    const [, method, path = '', minor = ''] = REQUEST.exec(head) ?? [];
    if (!method) throw new FramingError('its head is not valid');
    const lowerCase = head.toLowerCase();
    const { length = 0, persistent } = framingOf(lowerCase, minor);
    super(head.length, length);
    this.method = method;
    this.path = path;
    this.persistent = persistent;
    this.hasBody = length !== 0;
    this.#head = lowerCase;
  }

  /** In lower case. */
  header(name: string): string | undefined {
    const at = this.#head.indexOf(`\r\n${name}:`);
    return at < 0 ? undefined : this.#head.slice(at + name.length + 3, this.#head.indexOf('\r', at + 2)).trim();
  }
}

export const isBodiless = (status: number): boolean => status < 200 || status === 204 || status === 304;

export class Response extends Message {
  /** `interim` is followed by another response, and `switching` by bytes of another protocol. */
  readonly kind: 'final' | 'interim' | 'switching';
  readonly persistent: boolean;

  /** Throws a FramingError. */
  constructor(head: string, { method }: Request) {
    const [, minor = '', code] = RESPONSE.exec(head) ?? [];
    if (!code) throw new FramingError('its head is not valid');
    const status = Number(code);
    const { length = 'untilClose', persistent } = framingOf(head.toLowerCase(), minor);
    super(head.length, isBodiless(status) || method === 'HEAD' ? 0 : length);
    const switching = status === 101 || (method === 'CONNECT' && code.startsWith('2'));
    this.kind = switching ? 'switching' : status < 200 ? 'interim' : 'final';
    this.persistent = persistent && !this.endsAtClose;
  }
}

/** The head of a response, changed to say that the connection ends with it. */
export function withConnectionClose(head: string): string {
  return `${head.replace(/\r\n(?:connection|keep-alive):[^\r]*/gi, '').slice(0, -2)}Connection: close\r\n\r\n`;
}

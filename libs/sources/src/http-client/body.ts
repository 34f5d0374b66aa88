import type { IncomingHttpHeaders } from 'node:http';
import { brotliDecompressSync, unzipSync } from 'node:zlib';
import { decodeUnicode } from '@tideline/text/unicode';
import { currentMeter } from '../fairness/read-meter.ts';
import { SourceError } from '../source-error.ts';
import { placeOf } from './reply.ts';

interface Expected {
  url: URL;
  maxBytes: number;
  signal: AbortSignal;
}

// A reply up to this size needs no room in its namespace's share of memory.
const SMALL_BYTES = 16 * 1024;
// These run on the main thread, where their time is charged. In Node's pool they would hold up everyone's DNS.
const DECOMPRESSORS = new Map<string, (packed: Buffer, limit: { maxOutputLength: number }) => Buffer>([
  ['gzip', unzipSync],
  ['deflate', unzipSync],
  ['br', brotliDecompressSync],
]);

// A wait for room fails only when the read is given up, which the transport reports.
const ignore = (): void => undefined;

function tooLarge({ url, maxBytes }: Expected): SourceError {
  return new SourceError('InvalidReply', `the reply of ${placeOf(url)} is over ${String(maxBytes / 1024)} KiB`);
}

/** Undefined when the result is over the limit. */
function decompress(packed: Buffer, encoding: string, url: URL, maxOutputLength: number): Buffer | undefined {
  if (encoding === 'identity' || packed.length === 0) return packed;
  try {
    const bytes = DECOMPRESSORS.get(encoding)?.(packed, { maxOutputLength });
    if (bytes) return bytes;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return undefined;
  }
  throw new SourceError('InvalidReply', `cannot decompress the reply of ${placeOf(url)}`);
}

/**
 * A reply's body. The limit holds for the bytes received and again for what they decompress to. The memory, and the
 * time that the caller goes on to spend on the text, are charged to the namespace of the read.
 */
export class Body {
  readonly #expected: Expected;
  readonly #meter = currentMeter();
  readonly #chunks: Buffer[] = [];
  #size = 0;
  #room: Promise<() => void> | undefined;
  headers: IncomingHttpHeaders = {};

  constructor(expected: Expected) {
    this.#expected = expected;
  }

  /** Throws once it is too large. While a promise that it returns is pending, no more should be received. */
  add(chunk: Buffer): Promise<unknown> | undefined {
    this.#size += chunk.length;
    if (this.#size > this.#expected.maxBytes) throw tooLarge(this.#expected);
    this.#chunks.push(chunk);
    if (this.#size <= SMALL_BYTES || this.#room) return undefined;
    const room = this.#makeRoom();
    return this.#size === Number(this.headers['content-length']) ? undefined : room;
  }

  async text(): Promise<string> {
    const { url, maxBytes, signal } = this.#expected;
    if (this.#room) await this.#room;
    const [only] = this.#chunks;
    const packed = only?.length === this.#size ? only : Buffer.concat(this.#chunks, this.#size);
    const turn = this.#meter?.beginParse(signal);
    if (turn) await turn;
    const limit = this.#room ? maxBytes : Math.min(maxBytes, SMALL_BYTES);
    let bytes = decompress(packed, this.#encoding(), url, limit);
    if (!bytes && limit < maxBytes) {
      await this.#makeRoom();
      await this.#meter?.beginParse(signal);
      bytes = decompress(packed, this.#encoding(), url, maxBytes);
    }
    if (!bytes) throw tooLarge(this.#expected);
    return decodeUnicode(bytes);
  }

  /** Gives its room back, also if that is granted only later. */
  close(): void {
    this.#room?.then((release) => {
      release();
    }, ignore);
  }

  #encoding(): string {
    return this.headers['content-encoding']?.toLowerCase() ?? 'identity';
  }

  #makeRoom(): Promise<unknown> | undefined {
    const { maxBytes, signal } = this.#expected;
    const stated = this.#encoding() === 'identity' ? Number(this.headers['content-length'] ?? maxBytes) : maxBytes;
    this.#room = this.#meter?.reserve(Math.min(stated, maxBytes), signal);
    this.#room?.catch(ignore);
    return this.#room;
  }
}

import { deflateRawSync, inflateRawSync } from 'node:zlib';

const WINDOW_BITS = 13;
// Small buffers: these objects are of a few KiB, and making the default ones takes longer than the work.
const SETTINGS = { windowBits: WINDOW_BITS, memLevel: 4, chunkSize: 2048 };
// The first objects of a list may be untypical, as policies are before they have a status.
const OBJECTS_PER_DICTIONARY = 256;

/** Plain JSON, kept as how it differs from a similar object. For objects that are many and seldom read. */
export class Compressed<T extends object> {
  // Not # fields: a store drops a change that compares equal, and a comparison does not see those.
  private readonly dictionary: Buffer;
  // A short string takes less memory than a Buffer.
  private readonly bytes: string;

  constructor(json: string, dictionary: Buffer) {
    this.dictionary = dictionary;
    this.bytes = deflateRawSync(json, { ...SETTINGS, dictionary }).toString('latin1');
  }

  /** Each call gives a new copy. */
  expand(): T {
    const json = inflateRawSync(Buffer.from(this.bytes, 'latin1'), { ...SETTINGS, dictionary: this.dictionary });
    return JSON.parse(json.toString()) as T;
  }
}

/** Use one for each kind of object. */
export function createCompressor<T extends object>(): (value: T) => Compressed<T> {
  const state = { dictionary: Buffer.alloc(0), uses: 0 };
  return (value) => {
    const json = JSON.stringify(value);
    if (state.uses++ % OBJECTS_PER_DICTIONARY === 0)
      state.dictionary = Buffer.alloc(Math.min(json.length, 2 ** WINDOW_BITS), json);
    return new Compressed(json, state.dictionary);
  };
}

declare const CONTENT: unique symbol;

/** An object as one string, which takes far less memory than the object and gives the collector nothing to trace. */
export type Packed<T> = string & { readonly [CONTENT]: T };

/** For plain JSON. Fields that are undefined are lost. */
export function pack<T extends object>(value: T): Packed<T> {
  return JSON.stringify(value) as Packed<T>;
}

/** Each call gives a new copy. */
export function unpack<T extends object>(packed: Packed<T>): T {
  return JSON.parse(packed) as T;
}

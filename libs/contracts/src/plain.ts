/**
 * A message as plain data, without protobuf's bookkeeping fields. A decoded message is assignable to it,
 * and libs/rpc encodes it, so the scaling core needs no second set of types.
 */
export type Plain<T> = T extends Uint8Array | string | number | boolean | bigint | undefined
  ? T
  : T extends (infer Item)[]
    ? Plain<Item>[]
    : { [Key in keyof T as Exclude<Key, '$typeName' | '$unknown'>]: Plain<T[Key]> };

import type { SecretRef } from '@tideline/api/schema';
import type { Lease } from '../connection-pool.ts';
import { SourceError } from '../source-error.ts';
import type { CachedSecret, SecretData } from './secret-cache.ts';

export interface ResolvedSettings {
  settings: unknown;
  secretValues: readonly string[];
}

export interface SecretResolver {
  /** The same object is returned for as long as the values are unchanged. */
  resolve(): Promise<ResolvedSettings>;
  doubt?(): void;
  close?(): void;
}

export interface SecretPlaces {
  /** Plain values, looked up before the cluster's. */
  given: Record<string, Record<string, string>> | undefined;
  lease(name: string): Lease<CachedSecret>;
}

const SUFFIX = 'SecretRef';
const NONE: readonly string[] = [];

function replaceRefs(node: unknown, valueOf: (ref: SecretRef) => string): unknown {
  if (Array.isArray(node)) return node.map((item) => replaceRefs(item, valueOf));
  if (typeof node !== 'object' || node === null) return node;
  // A map of strings, such as headers, may have a key that only looks like a reference.
  const entries = Object.entries(node).flatMap(([field, value]): [string, unknown][] => {
    if (value === undefined) return [];
    if (!field.endsWith(SUFFIX) || typeof value !== 'object') return [[field, replaceRefs(value, valueOf)]];
    return [[field.slice(0, -SUFFIX.length), valueOf(value as SecretRef)]];
  });
  return Object.fromEntries(entries);
}

function own<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

function usableValue({ name, key }: SecretRef, stored: string | undefined): string {
  if (stored === undefined) throw new SourceError('SecretMissing', `Secret ${name} has no key "${key}"`);
  // Files and `echo` add these, and no credential has them.
  const value = stored.replace(/^\uFEFF/, '').replace(/(?<![\r\n])[\r\n]+$/, '');
  if (value === '') throw new SourceError('SecretMissing', `key "${key}" of Secret ${name} is empty`);
  return value;
}

/** Most settings name no Secret, and need no state. */
class Unchanging implements SecretResolver {
  readonly #resolved: Promise<ResolvedSettings>;

  constructor(settings: unknown) {
    this.#resolved = Promise.resolve({ settings, secretValues: NONE });
  }

  resolve(): Promise<ResolvedSettings> {
    return this.#resolved;
  }
}

/** Turns each `<field>SecretRef` in the settings, at any depth, into `<field>`. */
export function createSecretResolver(settings: unknown, places: SecretPlaces): SecretResolver {
  const refs: SecretRef[] = [];
  const plain = replaceRefs(settings, (ref) => String(refs.push(ref)));
  return refs.length > 0 ? resolveRefs(settings, refs, places) : new Unchanging(plain);
}

function resolveRefs(settings: unknown, refs: SecretRef[], places: SecretPlaces): SecretResolver {
  const givenValue = (ref: SecretRef): string | undefined => own(own(places.given, ref.name), ref.key);
  const names = [...new Set(refs.filter((ref) => givenValue(ref) === undefined).map(({ name }) => name))];
  const leases = names.map((name) => places.lease(name));
  let last: { copies: SecretData[]; resolved: ResolvedSettings } | undefined;

  function resolveFrom(copies: SecretData[]): ResolvedSettings {
    const secretValues: string[] = [];
    const resolved = replaceRefs(settings, (ref) => {
      const encoded = own(copies[names.indexOf(ref.name)], ref.key);
      const value = usableValue(ref, givenValue(ref) ?? (encoded && Buffer.from(encoded, 'base64').toString()));
      secretValues.push(value);
      return value;
    });
    const before = last?.resolved;
    return before?.secretValues.every((value, at) => value === secretValues[at])
      ? before
      : { settings: resolved, secretValues };
  }

  return {
    async resolve() {
      const copies = leases.length === 0 ? [] : await Promise.all(leases.map((lease) => lease.value.data()));
      if (!last?.copies.every((copy, at) => copy === copies[at])) last = { copies, resolved: resolveFrom(copies) };
      return last.resolved;
    },
    doubt() {
      for (const lease of leases) lease.value.doubt();
    },
    close() {
      for (const lease of leases) lease.release();
    },
  };
}

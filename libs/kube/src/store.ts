import type { Cancel } from '@tideline/timing';
import type { Selection } from './client.ts';
import type { KubeObject, ObjectName, Resource } from './resource.ts';

export interface StoreOptions<Raw extends KubeObject, Kept> extends Selection {
  resource: Resource;
  /** Keeps only what the reader needs, or nothing. By default the object is kept without its managedFields. */
  project?: (object: Raw) => Kept | undefined;
}

/** `current` is undefined after a deletion and `previous` before a creation. `key` is the `objectKey`. */
export type StoreListener<T> = (key: string, current: T | undefined, previous: T | undefined) => void;

/** A local copy of a set of objects, kept current by list-and-watch. */
export interface Store<T> {
  get(name: ObjectName): T | undefined;
  values(): Iterable<T>;
  /** Objects whose `keys` include the given one. The index is kept up to date, and dropped with the store. */
  index(keys: (object: T) => string[]): (key: string) => T[];
  /** Later changes only. A change that leaves the projection equal is not reported. */
  subscribe(listener: StoreListener<T>): Cancel;
  /** Whether the first list has completed. */
  readonly synced: boolean;
  /** False before the first list, and whenever the watch is broken, stalled or still catching up. */
  readonly fresh: boolean;
  /** Why it is not fresh: a KubeError with status 403 for missing rights, or 404 for a missing CRD. */
  readonly error: Error | undefined;
  /** Called when `synced`, `fresh` or the kind of `error` changes. */
  onHealth(listener: () => void): Cancel;
  close(): void;
}

/** Starts a list-and-watch that retries for ever. */
export type OpenStore = <Raw extends KubeObject, Kept = Raw>(options: StoreOptions<Raw, Kept>) => Store<Kept>;

export interface Change<T> {
  key: string;
  current: T | undefined;
  previous: T | undefined;
}

/** Objects by key, with indexes that follow them. */
export interface ObjectCache<T> {
  readonly objects: ReadonlyMap<string, T>;
  /** Undefined deletes. Gives nothing when the very same value was there. */
  set(key: string, value: T | undefined): Change<T> | undefined;
  index(keys: (object: T) => string[]): (key: string) => T[];
}

export function createObjectCache<T>(onIndexError: (error: unknown) => void): ObjectCache<T> {
  const objects = new Map<string, T>();
  const indexes: ((change: Change<T>) => void)[] = [];
  return {
    objects,
    set(key, current) {
      const change = { key, current, previous: objects.get(key) };
      if (current === change.previous) return undefined;
      if (current === undefined) objects.delete(key);
      else objects.set(key, current);
      for (const update of indexes) update(change);
      return change;
    },
    index(keys) {
      const buckets = new Map<string, Map<string, T>>();
      const keysOf = (object: T | undefined): string[] => {
        try {
          return object === undefined ? [] : keys(object);
        } catch (error) {
          onIndexError(error);
          return [];
        }
      };
      const update = ({ key, current, previous }: Change<T>): void => {
        for (const indexKey of keysOf(previous)) {
          const bucket = buckets.get(indexKey);
          if (bucket?.delete(key) && bucket.size === 0) buckets.delete(indexKey);
        }
        for (const indexKey of keysOf(current)) {
          buckets.set(indexKey, (buckets.get(indexKey) ?? new Map<string, T>()).set(key, current as T));
        }
      };
      for (const [key, current] of objects) update({ key, current, previous: undefined });
      indexes.push(update);
      return (indexKey) => [...(buckets.get(indexKey)?.values() ?? [])];
    },
  };
}

import type { Clock } from './clock.ts';

/** Returns the remembered answer for a key, or loads it. Callers that arrive meanwhile share the load. */
export type BriefCache<T> = (key: string, load: () => Promise<T>) => Promise<T>;

const MAX_ENTRIES = 5000;

/** Failures are not remembered. */
export function createBriefCache<T>(clock: Clock, lifeMs: number): BriefCache<T> {
  const entries = new Map<string, { value: Promise<T>; endsAtMs: number }>();

  return (key, load) => {
    const nowMs = clock.monotonic();
    // A Map keeps the order of insertion, which here is the order of expiry.
    for (const [oldKey, { endsAtMs }] of entries) {
      if (endsAtMs > nowMs && entries.size < MAX_ENTRIES) break;
      entries.delete(oldKey);
    }
    const known = entries.get(key);
    if (known) return known.value;
    const value = load();
    entries.set(key, { value, endsAtMs: nowMs + lifeMs });
    value.catch(() => entries.get(key)?.value === value && entries.delete(key));
    return value;
  };
}

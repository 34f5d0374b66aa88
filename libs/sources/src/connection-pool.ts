import type { Cancel, Clock } from '@tideline/timing';

export interface Closable {
  close(): Promise<void> | void;
}

export interface Lease<T> {
  readonly value: T;
  /** Calling it again does nothing. */
  release(): void;
}

/** Shares a connection, or any other resource, between the sources that hold a lease on it. */
export interface ConnectionPool {
  /**
   * `key` is JSON that holds everything the resource depends on: its kind, the server and the resolved credentials.
   * `open` does not wait for a connection, and uses nothing of its caller's that is not in the key.
   */
  acquire<T extends Closable>(key: readonly unknown[], open: () => T): Lease<T>;
  close(): Promise<void>;
}

interface Entry {
  id: string;
  value: Closable;
  leases: number;
  cancelClosing?: Cancel;
}

// Editing a policy closes its source and opens another, which should find the connection still there.
const LINGER_MS = 2000;

export async function closeQuietly(resource: Closable | undefined): Promise<void> {
  try {
    await resource?.close();
  } catch {
    // A connection that is already broken cannot say goodbye.
  }
}

export function createConnectionPool(clock: Clock): ConnectionPool {
  const entries = new Map<string, Entry>();

  function release(entry: Entry): void {
    if (--entry.leases > 0 || entries.get(entry.id) !== entry) return;
    entry.cancelClosing = clock.after(LINGER_MS, () => {
      entries.delete(entry.id);
      void closeQuietly(entry.value);
    });
  }

  function leaseOn(entry: Entry): Lease<Closable> {
    let released = false;
    entry.cancelClosing?.();
    entry.leases++;
    return {
      value: entry.value,
      release() {
        if (!released) release(entry);
        released = true;
      },
    };
  }

  return {
    acquire<T extends Closable>(key: readonly unknown[], open: () => T): Lease<T> {
      const id = JSON.stringify(key);
      const entry = entries.get(id) ?? { id, value: open(), leases: 0 };
      entries.set(id, entry);
      return leaseOn(entry) as Lease<T>;
    },
    async close() {
      const open = [...entries.values()];
      entries.clear();
      for (const entry of open) entry.cancelClosing?.();
      await Promise.all(open.map((entry) => closeQuietly(entry.value)));
    },
  };
}

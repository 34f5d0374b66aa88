import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { statusOf, type ApiConnection } from './api-connection.ts';
import type { KubeObject, Listener } from './kube-object.ts';

type Identified = Pick<KubeObject, 'metadata'>;

export interface Watch<T> {
  /** The objects as they are now. */
  items(): T[];
  stop(): void;
}

/** Lists, then follows `path` until stopped, across restarts of the API server. Resolves after the first list. */
export async function startWatch<T extends Identified>(
  api: ApiConnection,
  path: string,
  listener: Listener<T>,
): Promise<Watch<T>> {
  const stopped = new AbortController();
  const known = new Map<string | undefined, T>();
  let version: string | undefined;

  const deliver: Listener<T> = (object, type) => {
    if (type === 'DELETED') known.delete(object.metadata.uid);
    else known.set(object.metadata.uid, object);
    // Outside the retry loop, so that a listener's error surfaces instead of passing for a broken connection.
    queueMicrotask(() => stopped.signal.aborted || listener(object, type));
  };

  async function list(): Promise<void> {
    const { items, metadata } = await api.request<Identified & { items: T[] }>('GET', path);
    const present = new Set(items.map((item) => item.metadata.uid));
    for (const [uid, object] of known) if (!present.has(uid)) deliver(object, 'DELETED');
    for (const item of items) {
      const before = known.get(item.metadata.uid);
      if (before?.metadata.resourceVersion !== item.metadata.resourceVersion)
        deliver(item, before ? 'MODIFIED' : 'ADDED');
    }
    version = metadata.resourceVersion;
  }

  async function follow(from: string): Promise<void> {
    const response = await api.open('GET', `${path}?watch=1&resourceVersion=${from}`, { signal: stopped.signal });
    response.socket.unref();
    for await (const line of createInterface({ input: response }).on('error', () => undefined)) {
      const { type, object } = JSON.parse(line) as { type: Parameters<Listener<T>>[1] | 'ERROR'; object: T };
      version = type === 'ERROR' ? undefined : object.metadata.resourceVersion;
      if (type !== 'ERROR') deliver(object, type);
    }
  }

  async function keepFollowing(): Promise<void> {
    while (!stopped.signal.aborted) {
      try {
        await (version === undefined ? list() : follow(version));
      } catch (error) {
        if (statusOf(error) !== undefined) version = undefined;
        await sleep(250, undefined, { ref: false });
      }
    }
  }

  await list();
  void keepFollowing();
  return { items: () => [...known.values()], stop: () => stopped.abort() };
}

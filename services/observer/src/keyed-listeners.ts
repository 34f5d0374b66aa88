import type { Cancel } from '@tideline/timing';

/** Routes a shared watch's changes to the few policies that each concerns. */
export interface KeyedListeners<News = never> {
  add(key: string, listener: (news?: News) => void): Cancel;
  notify(key: string, news?: News): void;
  notifyAll(): void;
}

export function createKeyedListeners<News = never>(): KeyedListeners<News> {
  type Listener = (news?: News) => void;
  // Nearly every key has one listener, and each policy has several keys, so a lone listener is kept without an array.
  const byKey = new Map<string, Listener | Listener[]>();
  const copyOf = (key: string): Listener[] => [byKey.get(key) ?? []].flat();

  function remove(key: string, listener: Listener): void {
    const known = byKey.get(key);
    if (Array.isArray(known) && known.length > 1) known.splice(known.indexOf(listener), 1);
    else byKey.delete(key);
  }

  return {
    add(key, listener) {
      const known = byKey.get(key);
      if (Array.isArray(known)) known.push(listener);
      else byKey.set(key, known ? [known, listener] : listener);
      let listening = true;
      return () => {
        if (listening) remove(key, listener);
        listening = false;
      };
    },
    notify(key, news) {
      if (byKey.has(key)) for (const listener of copyOf(key)) listener(news);
    },
    notifyAll() {
      for (const listener of [...byKey.values()].flat()) listener();
    },
  };
}

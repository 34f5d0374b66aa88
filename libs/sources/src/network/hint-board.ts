import type { Cancel } from '@tideline/timing';

/** Who wants a hint about which key or channel of a shared connection. */
export interface HintBoard {
  watch(topic: string, hint: () => void): Cancel;
  has(topic: string): boolean;
  notify(topic: string): void;
  notifyAll(): void;
}

export function createHintBoard(): HintBoard {
  // Arrays, replaced on change: most topics have one watcher, and a Set for each would triple the memory.
  const watchers = new Map<string, readonly (() => void)[]>();

  function notify(topic: string): void {
    for (const hint of watchers.get(topic) ?? []) hint();
  }

  return {
    watch(topic, hint) {
      watchers.set(topic, (watchers.get(topic) ?? []).concat(hint));
      return () => {
        const others = watchers.get(topic)?.filter((other) => other !== hint) ?? [];
        if (others.length > 0) watchers.set(topic, others);
        else watchers.delete(topic);
      };
    },
    has: (topic) => watchers.has(topic),
    notify,
    notifyAll() {
      for (const topic of [...watchers.keys()]) notify(topic);
    },
  };
}

import type { Cancel, Clock } from '@tideline/timing';

/** Calls back at a monotonic time. Callbacks for the same time run together, so their requests share a packet. */
export type SharedTimers = (dueMs: number, callback: () => void) => Cancel;

export function createSharedTimers(clock: Clock): SharedTimers {
  const slots = new Map<number, { callbacks: Set<() => void>; cancel: Cancel }>();

  return (dueMs, callback) => {
    const slot = slots.get(dueMs) ?? {
      callbacks: new Set<() => void>(),
      cancel: clock.after(dueMs - clock.monotonic(), () => {
        slots.delete(dueMs);
        for (const due of slot.callbacks) due();
      }),
    };
    slots.set(dueMs, slot);
    slot.callbacks.add(callback);
    return () => {
      slot.callbacks.delete(callback);
      if (slot.callbacks.size > 0 || slots.get(dueMs) !== slot) return;
      slots.delete(dueMs);
      slot.cancel();
    };
  };
}

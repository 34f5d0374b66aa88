import type { Cancel, Clock } from '@tideline/timing';

/** Calls back at monotonic times. Callbacks for the same time run together, so their requests share a packet. */
export interface SharedTimers {
  add(dueMs: number, callback: () => void): void;
  delete(dueMs: number, callback: () => void): void;
}

interface Slot {
  dueMs: number;
  callbacks: Set<() => void>;
  cancel: Cancel;
}

// After a stall, replies are taken between groups. Thousands of reads under way at once would each outlive several
// collections of garbage, which makes them dear enough to keep the process behind for good.
export const CALLS_PER_TURN = 256;

export function createSharedTimers(clock: Clock): SharedTimers {
  const slots = new Map<number, Slot>();
  const ripe = new Set<Slot>();
  let allowance = CALLS_PER_TURN;
  let cancelTurn: Cancel | undefined;

  function remove(slot: Slot): void {
    slots.delete(slot.dueMs);
    ripe.delete(slot);
    slot.cancel();
  }

  function nextTurn(): void {
    cancelTurn = undefined;
    allowance = CALLS_PER_TURN;
    if (ripe.size > 0) callRipe();
  }

  function callRipe(): void {
    cancelTurn ??= clock.after(0, nextTurn);
    for (const slot of ripe) {
      for (const callback of slot.callbacks) {
        if (allowance === 0) return;
        allowance--;
        slot.callbacks.delete(callback);
        callback();
      }
      if (ripe.has(slot)) remove(slot);
    }
  }

  function open(dueMs: number): Slot {
    const cancel = clock.after(dueMs - clock.monotonic(), () => {
      ripe.add(slot);
      callRipe();
    });
    const slot = { dueMs, callbacks: new Set<() => void>(), cancel };
    slots.set(dueMs, slot);
    return slot;
  }

  return {
    add(dueMs, callback) {
      (slots.get(dueMs) ?? open(dueMs)).callbacks.add(callback);
    },
    delete(dueMs, callback) {
      const slot = slots.get(dueMs);
      if (slot?.callbacks.delete(callback) && slot.callbacks.size === 0) remove(slot);
    },
  };
}

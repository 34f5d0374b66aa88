import { backoffMs, createFairLimiter, type Cancel, type Clock } from '@tideline/timing';
import { ADOPTIONS, EVALUATIONS } from './limits/index.ts';

/** When a key is to be processed again without further cause. */
export type Requeue =
  /** It failed: after a back-off. */
  | 'retry'
  /** Nothing was done, so its timer stands. */
  | 'unchanged'
  /** It succeeded: at this time, if any. */
  | { atMs: number | undefined };

/**
 * A work queue as Kubernetes' controllers have: a key is processed once at a time, and adding it meanwhile merges into
 * the next run. Tenants take turns, and each has a limited number of keys in progress.
 */
export interface WorkQueue<Key> {
  /** While a key keeps failing, it waits for its retry unless `urgent` is set. */
  add(key: Key, urgent?: boolean): void;
  /** Adds it behind a narrow gate, so that a backlog of such keys holds up no other. `add` takes it past that. */
  addBehind(key: Key): void;
  /** Failures since the last success. */
  failures(key: Key): number;
  dueAtMs(key: Key): number | undefined;
  /** Stops its timer, and drops a run that has yet to start. */
  forget(key: Key): void;
  /** Starts nothing more, and resolves once what is in progress has ended. */
  drain(): Promise<void>;
}

export interface WorkQueueOptions<Key> {
  clock: Clock;
  tenantOf: (key: Key) => string;
  /** It must not reject. */
  process: (key: Key) => Promise<Requeue>;
  /** Asked when the time that a run gave has come: a later one, if it turns out that nothing is due until then. */
  postpone: (key: Key) => number | undefined;
}

interface Entry {
  running: Promise<void> | undefined;
  /** Whether it was added since its last run began, and how. */
  added: 'no' | 'ordinary' | 'urgent';
  /** Whether it waits at the gate. */
  behind: boolean;
  failures: number;
  dueAtMs: number | undefined;
  cancelTimer: Cancel | undefined;
}

const RETRY = { firstMs: 25, maxMs: 3000 };
const PROMPT_RETRIES = 2;
// Deadlines that fall close together fire together, and so share a call to the decider.
const GRID_MS = 20;

export function createWorkQueue<Key>(options: WorkQueueOptions<Key>): WorkQueue<Key> {
  const { clock, tenantOf, process, postpone } = options;
  const entries = new Map<Key, Entry>();
  const inTurn = createFairLimiter(clock, EVALUATIONS);
  const atGate = createFairLimiter(clock, ADOPTIONS);
  let draining = false;

  function setTimer(key: Key, entry: Entry, dueAtMs: number | undefined): void {
    entry.cancelTimer?.();
    entry.dueAtMs = dueAtMs;
    entry.cancelTimer =
      dueAtMs === undefined
        ? undefined
        : clock.after(dueAtMs - clock.now(), () => {
            entry.dueAtMs = undefined;
            const atMs = entry.failures === 0 ? postpone(key) : undefined;
            if (atMs === undefined) add(key, true);
            else requeue(key, entry, { atMs });
          });
  }

  function requeue(key: Key, entry: Entry, next: Requeue): void {
    if (next === 'unchanged') return;
    if (next === 'retry') {
      setTimer(key, entry, clock.now() + backoffMs(++entry.failures, RETRY));
      return;
    }
    entry.failures = 0;
    const { atMs = Infinity } = next;
    setTimer(key, entry, atMs === Infinity ? undefined : Math.ceil(atMs / GRID_MS) * GRID_MS);
  }

  function startIfDue(key: Key, entry: Entry): void {
    // A failure may itself cause an add, as when a watch shows what could not be changed.
    const backingOff = entry.failures > PROMPT_RETRIES && entry.dueAtMs !== undefined;
    const due = entry.added === 'urgent' || (entry.added === 'ordinary' && !backingOff);
    if (!due || entry.running || draining) return;
    entry.running = inTurn(tenantOf(key), async () => {
      if (entries.get(key) !== entry || draining) return;
      [entry.added, entry.behind] = ['no', false];
      const next = await process(key);
      entry.running = undefined;
      if (entries.get(key) !== entry) return;
      requeue(key, entry, next);
      startIfDue(key, entry);
    });
  }

  function entryOf(key: Key): Entry {
    let entry = entries.get(key);
    if (!entry) {
      entry = {
        running: undefined,
        added: 'no',
        behind: false,
        failures: 0,
        dueAtMs: undefined,
        cancelTimer: undefined,
      };
      entries.set(key, entry);
    }
    return entry;
  }

  function add(key: Key, urgent = false): void {
    const entry = entryOf(key);
    if (entry.added !== 'urgent') entry.added = urgent ? 'urgent' : 'ordinary';
    startIfDue(key, entry);
  }

  function addBehind(key: Key): void {
    const entry = entryOf(key);
    if (entry.behind || entry.added !== 'no') return;
    entry.behind = true;
    void atGate(tenantOf(key), async () => {
      if (entries.get(key) !== entry || !entry.behind) return;
      add(key, true);
      await entry.running;
    });
  }

  return {
    add,
    addBehind,
    failures: (key) => entries.get(key)?.failures ?? 0,
    dueAtMs: (key) => entries.get(key)?.dueAtMs,
    forget(key) {
      entries.get(key)?.cancelTimer?.();
      entries.delete(key);
    },
    async drain() {
      draining = true;
      await Promise.all([...entries.values()].flatMap(({ running }) => running ?? []));
    },
  };
}

import { setMaxListeners } from 'node:events';

/** Something that changes, and callers that wait for it to meet a condition. */
export interface Changes {
  notify(): void;
  /** True once the condition holds; false if the signal aborts first. */
  until(condition: () => boolean, signal?: AbortSignal): Promise<boolean>;
}

export function createChanges(): Changes {
  const checks = new Set<() => void>();
  return {
    notify() {
      for (const check of checks) check();
    },
    until: (condition, signal) =>
      new Promise((resolve) => {
        const check = (): void => {
          // The condition may take something, such as a slot, so it is not asked once the caller has given up.
          const met = !signal?.aborted && condition();
          if (!met && !signal?.aborted) return;
          checks.delete(check);
          signal?.removeEventListener('abort', check);
          resolve(met);
        };
        checks.add(check);
        signal?.addEventListener('abort', check);
        check();
      }),
  };
}

export function aborted(signal: AbortSignal): Promise<unknown> {
  return createChanges().until(() => false, signal);
}

/** Stops waiting when the signal aborts. The work itself goes on. */
export async function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  const changes = createChanges();
  let settled = false;
  const finish = (): void => {
    settled = true;
    changes.notify();
  };
  work.then(finish, finish);
  if (!(await changes.until(() => settled, signal))) throw new Error('gave up waiting for an answer');
  return work;
}

/** Runs the work with a signal that aborts with any of the given ones, and leaves no listener on them. */
export async function withAnySignal<T>(
  signals: (AbortSignal | undefined)[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const joined = createSharedController();
  const abort = (): void => {
    joined.abort();
  };
  for (const signal of signals) {
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
  }
  try {
    return await work(joined.signal);
  } finally {
    for (const signal of signals) signal?.removeEventListener('abort', abort);
  }
}

/** A controller whose signal every message in the pod may listen to. */
export function createSharedController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

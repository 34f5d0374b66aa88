/** Runs each task after those before it have settled, for a connection that does one thing at a time. */
export type TakeTurn = <T>(signal: AbortSignal, task: () => Promise<T>) => Promise<T>;

export function createTurns(): TakeTurn {
  let last: Promise<unknown> = Promise.resolve();
  return (signal, task) => {
    const result = last.then(() => {
      signal.throwIfAborted();
      return task();
    });
    last = result.catch(() => undefined);
    return result;
  };
}

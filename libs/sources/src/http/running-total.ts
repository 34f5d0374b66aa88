/** Given each pod's counter, gives their total so far. */
export type RunningTotal = (counters: ReadonlyMap<string, number>) => number;

/**
 * Adds up the growth of the pods' counters. Their plain sum would jump whenever a pod leaves, restarts or
 * becomes ready again, and the jump would read as a burst of work.
 */
export function createRunningTotal(): RunningTotal {
  let previous: ReadonlyMap<string, number> | undefined;
  let total = 0;
  return (counters) => {
    for (const [pod, count] of counters) {
      const before = previous ? (previous.get(pod) ?? count) : 0;
      total += count >= before ? count - before : count;
    }
    previous = counters;
    return total;
  };
}

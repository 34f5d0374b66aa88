/** Sums of fractions leave crumbs, which must not count as a message that is still waiting. */
const CRUMB = 1e-9;

export interface Fifo {
  /** Serves the oldest messages that have arrived by this second; returns how many. */
  serve(second: number, capacity: number): number;
  /** How long the oldest waiting message will have waited by this second; 0 if none waits. */
  oldestWait(second: number): number;
  /** Ends the run: how many messages waited each whole number of seconds, including those still waiting. */
  finish(): number[];
}

export function createFifo(arrivals: Float64Array): Fifo {
  const waits: number[] = [];
  let head = 0;
  let leftAtHead = arrivals[0] ?? 0;

  function record(wait: number, amount: number): void {
    while (waits.length <= wait) waits.push(0);
    waits[wait] = (waits[wait] ?? 0) + amount;
  }

  function nextSecond(): void {
    head += 1;
    leftAtHead = arrivals[head] ?? 0;
  }

  return {
    serve(second, capacity) {
      let served = 0;
      while (head <= second) {
        const amount = Math.min(leftAtHead, capacity - served);
        if (amount > 0) record(second - head, amount);
        served += amount;
        leftAtHead -= amount;
        if (leftAtHead > CRUMB) break;
        nextSecond();
      }
      return served;
    },
    oldestWait: (second) => Math.max(0, second - head),
    finish() {
      for (; head < arrivals.length; nextSecond()) {
        if (leftAtHead > 0) record(arrivals.length - head, leftAtHead);
      }
      return waits;
    },
  };
}

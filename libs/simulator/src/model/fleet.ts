export interface Fleet {
  readonly replicas: number;
  readonly ready: number;
  /** Makes ready the replicas whose start-up has ended. */
  advance(second: number): void;
  /** Shrinking removes starting replicas first, the youngest first. */
  resize(replicas: number, second: number): void;
}

export function createFleet(startupSeconds: number): Fleet {
  const starting: { readyAt: number; count: number }[] = [];
  const fleet = { replicas: 0, ready: 0, advance, resize };

  function advance(second: number): void {
    while (starting[0] && starting[0].readyAt <= second) fleet.ready += starting.shift()?.count ?? 0;
  }

  function resize(replicas: number, second: number): void {
    if (replicas > fleet.replicas)
      starting.push({ readyAt: second + startupSeconds, count: replicas - fleet.replicas });
    let surplus = fleet.replicas - replicas;
    for (let youngest = starting.at(-1); youngest && surplus > 0; youngest = starting.at(-1)) {
      const removed = Math.min(surplus, youngest.count);
      surplus -= removed;
      youngest.count -= removed;
      if (youngest.count === 0) starting.pop();
    }
    fleet.replicas = replicas;
    fleet.ready = Math.min(fleet.ready, replicas);
    advance(second);
  }

  return fleet;
}

import { createHash } from 'node:crypto';

/** Seeded choices. Each stream has its own, so that the order of concurrent tasks does not change any of them. */
export interface Dice {
  between(low: number, high: number): number;
  pick<T>(items: readonly T[]): T;
}

export function createDice(seed: number, stream: string): Dice {
  let throws = 0;
  function between(low: number, high: number): number {
    const roll = createHash('sha256').update(`${seed} ${stream} ${throws++}`).digest().readUInt32BE();
    return low + (roll % (high - low + 1));
  }
  return { between, pick: (items) => items[between(0, items.length - 1)]! };
}

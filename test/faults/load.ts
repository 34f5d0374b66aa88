import type { Dice } from './dice.ts';

/** Policies of one kind under changing load, with a watch that checks everything done to them. */
export interface Load {
  /** Changes the demand on one policy. It retries until the change is made. */
  stir(dice: Dice): Promise<void>;
  /** What has not yet reached the state that the demand calls for. */
  unsettled(): string[];
  violations: string[];
  /** How many changes the watch has seen. */
  changes(): number;
  stop(): void;
}

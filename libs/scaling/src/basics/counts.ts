/** The largest count that a policy may name, and that a signal can ask for. */
export const MAX_COUNT = 1_000_000;

/** The largest count that the contracts can carry. */
export const MAX_INT32 = 2 ** 31 - 1;

/** Absorbs binary rounding, by which 1.1 / 0.1 is a little over 11. */
export const ROUNDING_SLACK = 1e-12;

export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}

export function roundUp(value: number): number {
  return clamp(Math.ceil(value * (1 - ROUNDING_SLACK)), 0, MAX_COUNT);
}

export function roundDown(value: number): number {
  return clamp(Math.floor(value * (1 + ROUNDING_SLACK)), 0, MAX_COUNT);
}

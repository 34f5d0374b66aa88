export const HOUR_SECONDS = 3600;
export const DAY_SECONDS = 24 * HOUR_SECONDS;

/** The weight that is left after some time. Two short waits leave as much as one long one, so any spacing works. */
export function fade(seconds: number, memorySeconds: number): number {
  return Math.exp(-seconds / memorySeconds);
}

/** Moves an average towards a value that held for some time. */
export function approach(average: number, value: number, seconds: number, memorySeconds: number): number {
  return value + (average - value) * fade(seconds, memorySeconds);
}

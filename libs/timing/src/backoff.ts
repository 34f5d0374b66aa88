export interface BackoffOptions {
  firstMs: number;
  maxMs: number;
}

/**
 * The wait before retry number `failures` (from 1). It doubles up to the maximum, and is spread over the
 * upper half of that figure so that clients which failed together do not retry together.
 */
export function backoffMs(failures: number, options: BackoffOptions, random: () => number = Math.random): number {
  const ceilingMs = Math.min(options.maxMs, options.firstMs * 2 ** Math.max(0, failures - 1));
  return ceilingMs * (0.5 + random() / 2);
}

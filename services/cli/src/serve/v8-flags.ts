import { setFlagsFromString } from 'node:v8';

/**
 * V8 sizes its heap by the machine, and on a large one lets garbage take several times what is alive. A service
 * that runs for months is better off collecting sooner. These two flags still take effect in a running process.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=40');
}

/** The optimising compilers keep about 20 MiB, a fifth of a decider, and a decision is over in microseconds anyway. */
export function skipOptimisers(): void {
  setFlagsFromString('--no-maglev');
  setFlagsFromString('--no-turbofan');
}

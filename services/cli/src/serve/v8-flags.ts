import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

function setNurseryGrowth(factor: number): void {
  setFlagsFromString(`--semi-space-growth-factor=${String(factor)}`);
}

/** What may be allocated between two collections of young objects. */
export function nurseryMiB(): number {
  const space = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
  return space ? Math.round((space.space_used_size + space.space_available_size) / 2 ** 20) : 0;
}

/**
 * V8 sizes its heap by the machine, and on a large one lets garbage take several times what is alive. A service
 * that runs for months is better off collecting sooner. These two flags still take effect in a running process.
 */
export function keepHeapSmall(): void {
  setNurseryGrowth(1);
  setFlagsFromString('--heap-growing-percent=25');
}

/**
 * In a small nursery every read under way survives several collections, which doubles what polling costs. V8 takes
 * --max-semi-space-size only as it starts, so growth is switched off at the limit. One long turn may overshoot it,
 * as taking on a large fleet would several times over, so it grows only once the service is ready.
 */
export function letNurseryGrow(limitMiB: number, ready = (): boolean => true): void {
  let factor = 1;
  new PerformanceObserver(() => {
    const wanted = ready() && nurseryMiB() < limitMiB ? 2 : 1;
    if (wanted !== factor) setNurseryGrowth((factor = wanted));
  }).observe({ type: 'gc' });
}

/** The optimising compilers keep about 20 MiB, a fifth of a decider, and a decision is over in microseconds anyway. */
export function skipOptimisers(): void {
  setFlagsFromString('--no-maglev');
  setFlagsFromString('--no-turbofan');
}

import { constants } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

const LEAST_GROWTH_PERCENT = 25;
// About what an observer's heap holds without any policy.
const EMPTY_HEAP_MIB = 28;
const MOST_BURST_ROOM_MIB = 48;

function setHeapGrowth(percent: number): void {
  setFlagsFromString(`--heap-growing-percent=${String(percent)}`);
}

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
  setHeapGrowth(LEAST_GROWTH_PERCENT);
}

/** How far a heap may grow before the next full collection. A burst grows with the number of policies. */
export function growthPercentFor(liveMiB: number): number {
  const roomMiB = Math.min(MOST_BURST_ROOM_MIB, 4 * (liveMiB - EMPTY_HEAP_MIB));
  return Math.max(LEAST_GROWTH_PERCENT, Math.round((100 * roomMiB) / liveMiB));
}

/** Without this room, full collections take up to a fifth of the processor time of a thousand wake-ups. */
export function leaveRoomForBursts(): void {
  new PerformanceObserver((list) => {
    const kinds = list.getEntries().map((entry) => (entry as { detail?: { kind?: number } }).detail?.kind);
    if (!kinds.includes(constants.NODE_PERFORMANCE_GC_MAJOR)) return;
    const old = getHeapSpaceStatistics().filter(({ space_name }) => !space_name.startsWith('new_'));
    setHeapGrowth(growthPercentFor(old.reduce((sum, space) => sum + space.space_used_size, 0) / 2 ** 20));
  }).observe({ type: 'gc' });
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

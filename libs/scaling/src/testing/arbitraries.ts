import type { Plain } from '@tideline/contracts';
import type { DirectionPolicy, ReplicaPolicy, SchedulePolicy, SignalPolicy } from '@tideline/contracts/policy';
import * as fc from 'fast-check';
import { MINUTE, SECOND, type Input } from './timeline.ts';

export const START_MS = Date.UTC(2027, 0, 4);
export const SIGNAL_NAMES = ['a', 'b'];

const maybe = <T>(arbitrary: fc.Arbitrary<T>, freq = 2): fc.Arbitrary<T | undefined> =>
  fc.option(arbitrary, { nil: undefined, freq });
const rarely = <T>(arbitrary: fc.Arbitrary<T>): fc.Arbitrary<T | undefined> =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 4 }, arbitrary);
const count = (max: number, min = 0): fc.Arbitrary<number> => fc.integer({ min, max });
const durationMs = fc.constantFrom(0, SECOND, 20 * SECOND, MINUTE, 3 * MINUTE);
const periodMs = fc.constantFrom(5 * SECOND, MINUTE);

const rule = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      perReplica: fc.constantFrom(0.3, 1, 5, 1e-300),
      rounding: maybe(fc.constantFrom('Up', 'Down')),
    }),
  },
  fc.constantFrom(
    { targetValue: 20 },
    { busyShare: {} },
    { role: 'Ceiling', perReplica: 2 },
    { role: 'Ceiling', targetValue: 30 },
  ),
);

const signal = (name: string): fc.Arbitrary<Plain<SignalPolicy>> =>
  fc
    .tuple(
      rule,
      fc.record({
        activationThreshold: rarely(count(20)),
        peekAfterMs: rarely(periodMs),
        cacheForMs: rarely(durationMs),
      }),
    )
    .map(([chosen, options]) => ({ name, ...chosen, ...options }));

const direction: fc.Arbitrary<Plain<DirectionPolicy>> = fc.record({
  windowMs: maybe(durationMs),
  tolerance: maybe(fc.constantFrom(0, 0.1, 0.5)),
  limits: fc.array(
    fc.oneof(fc.record({ replicas: count(9, 1), periodMs }), fc.record({ percent: count(200, 1), periodMs })),
    { maxLength: 2 },
  ),
  select: maybe(fc.constantFrom('Max', 'Min')),
  maxStep: rarely(count(5, 1)),
  delayMs: rarely(durationMs),
  delayAfterScaleUpMs: rarely(durationMs),
  disabled: rarely(fc.boolean()),
});

const schedule: fc.Arbitrary<Plain<SchedulePolicy>> = fc
  .tuple(count(600), count(600, 1), fc.oneof(fc.record({ min: count(60) }), fc.record({ max: count(60) })))
  .map(([start, length, bound]) => ({
    ...bound,
    dates: { startAtMs: START_MS + start * SECOND, endAtMs: START_MS + (start + length) * SECOND },
  }));

const bounds = fc.tuple(fc.oneof(fc.constant(0), count(8)), count(40), maybe(count(7))).map(([min, room, idle]) => ({
  minReplicas: min,
  maxReplicas: min + room,
  idleReplicas: idle !== undefined && idle < min ? idle : undefined,
}));

export const anyPolicy: fc.Arbitrary<Plain<ReplicaPolicy>> = fc
  .tuple(
    bounds,
    fc.record({
      signals: fc.subarray(SIGNAL_NAMES).chain((names) => fc.tuple(...names.map(signal))),
      cooldownMs: maybe(durationMs),
      initialCooldownMs: rarely(durationMs),
      scaleUp: maybe(direction),
      scaleDown: maybe(direction, 4),
      fallback: rarely(
        fc.record({
          afterMs: durationMs,
          replicas: count(50),
          behavior: fc.constantFrom('Fixed', 'Current', 'Higher', 'Lower'),
        }),
      ),
      schedules: fc.array(schedule, { maxLength: 2 }),
      pause: rarely(fc.constantFrom({}, { replicas: 70 }, { only: 'ScaleUp' }, { only: 'ScaleDown' })),
    }),
  )
  .map(([limits, rest]) => ({ ...limits, ...rest }));

export const soundInput: fc.Arbitrary<Input> = fc.oneof(
  fc.constant(0),
  count(10),
  count(200),
  fc.constantFrom(1e-300, 1e18, Number.MAX_VALUE),
);
export const brokenInput = fc.constantFrom<Input>(
  'error',
  'empty',
  'unread',
  NaN,
  Infinity,
  -Infinity,
  -1,
  { value: 0, readAtMs: 1 },
  { value: 0, readAtMs: NaN },
);

export type Happening =
  | { wait: number }
  | { read: Record<string, Input> }
  | { scaleByHand: number }
  | { reserve: { replicas: number; forMs: number } }
  | { stale: boolean }
  | { restart: true };

const read = fc
  .tuple(fc.constantFrom(...SIGNAL_NAMES), fc.oneof({ arbitrary: soundInput, weight: 4 }, brokenInput))
  .map(([name, input]) => ({ read: { [name]: input } }));

export const anyStory: fc.Arbitrary<Happening[]> = fc.array(
  fc.oneof(
    { weight: 6, arbitrary: fc.record({ wait: fc.oneof(durationMs, count(90_000)) }) },
    { weight: 8, arbitrary: read },
    fc.record({ scaleByHand: count(80) }),
    fc.record({ reserve: fc.record({ replicas: count(9), forMs: durationMs }) }),
    fc.record({ stale: fc.constantFrom(true, false, false) }),
    fc.constant({ restart: true as const }),
  ),
  { minLength: 5, maxLength: 30, size: 'max' },
);

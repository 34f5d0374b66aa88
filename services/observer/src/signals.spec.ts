import type { Trigger } from '@tideline/controller';
import type { Measurement, ReadResult, SourceHub } from '@tideline/sources';
import { createManualClock } from '@tideline/timing';
import { expect, it } from 'vitest';
import { SignalSet, type SignalOwner } from './signals.ts';

/** A signal whose value of 2.5 was decided on, with leeway from 2 to 3. `read` says what a result leads to. */
function decidedSignal() {
  const clock = createManualClock();
  let deliver: (result: ReadResult) => void = () => undefined;
  let asked: Trigger | undefined;
  const follow: SourceHub['follow'] = (_request, listener) => {
    deliver = listener;
    return { refresh: () => undefined, close: () => undefined };
  };
  const context = { sources: { follow } as SourceHub, clock, clockSteps: () => 0 };
  const set = new SignalSet(
    context,
    (trigger) => (asked = trigger),
    () => undefined,
  );
  const signals = [{ name: 'load', interval: '1s', prometheus: { url: 'http://prometheus.test', query: 'up' } }];
  set.follow({ metadata: { name: 'web' }, spec: { signals } } as SignalOwner, undefined);
  function read(measurement: Measurement | undefined, more: Partial<ReadResult> = {}) {
    asked = undefined as Trigger | undefined;
    deliver({ measurement, trigger: 'poll', startedAtMs: clock.now(), finishedAtMs: clock.now(), ...more });
    return asked && (asked.viewOnly ? 'view' : 'evaluation');
  }
  read({ value: 2.5 });
  set.input();
  set.allow([{ signal: 'load', above: 2, below: 3 }]);
  return { set, clock, read };
}

it('shows a value within the leeway at once, and has it evaluated after half a minute', async () => {
  const { set, clock, read } = decidedSignal();
  expect(read({ value: 2.9 })).toBe('view');
  expect(set.views()[0]?.reading?.value).toBe(2.9);
  const outcomes = [];
  for (let second = 1; second <= 31; second++) {
    await clock.advance(1000);
    if (read({ value: 2.9 })) outcomes.push(second);
  }
  expect(outcomes).toEqual([30]);
});

it.for<[string, Measurement | undefined, Partial<ReadResult>?]>([
  ['the upper end', { value: 3 }],
  ['the lower end', { value: 2 }],
  ['no data', {}],
  ['a failure', undefined, { error: { reason: 'SourceTimeout', message: 'late' } }],
  ['another figure beside the value', { value: 2.6, inProgress: 1 }],
  ['a hint', { value: 2.6 }, { trigger: 'hint' }],
])('evaluates %s at once, and the way back', ([, measurement, more]) => {
  const { read } = decidedSignal();
  expect([read(measurement, more), read({ value: 2.5 })]).toEqual(['evaluation', 'evaluation']);
});

it('has no leeway while an evaluation is under way', () => {
  const { set, read } = decidedSignal();
  set.input();
  expect(read({ value: 2.6 })).toBe('evaluation');
});

it('puts off going stale with each read that repeats the last, and not with one that has moved', async () => {
  const { set, clock, read } = decidedSignal();
  const first = set.repeatedUntilMs();
  await clock.advance(1000);
  expect([first > clock.now(), set.repeatedUntilMs()]).toEqual([true, first]);
  expect([read({ value: 2.5 }), set.repeatedUntilMs()]).toEqual([undefined, first + 1000]);
  expect([read({ value: 2.9 }), set.repeatedUntilMs()]).toEqual(['view', 0]);
});

import { isDeepStrictEqual } from 'node:util';
import { shardKeyOf } from '@tideline/api/schema';
import type { Command, Interruption } from '@tideline/controller';
import { isHpaOf, isSelected, KEDA_RUNNING, planHandover, UNTRANSLATABLE } from '@tideline/keda';
import type { Fitness, HandoverMemory, HandoverSettings, HandoverStep, KedaHpa, OperatorWatch } from '@tideline/keda';
import { ACTUATOR_UNAVAILABLE, STALE, type Problem, type ScalingEvent } from '@tideline/scaling';
import type { Cancel, Clock } from '@tideline/timing';
import type { Writers } from '../autoscaler/writers.ts';
import type { LabelledNamespaces } from './namespaces.ts';
import type { KedaObject } from './objects.ts';

/** What to do in one evaluation. `inCharge` says whether the object's status is Tideline's to write. */
export interface HandoverTask {
  task: Interruption | { next: 'shadow' | 'scale' };
  inCharge: boolean;
}

/** Moves one object between KEDA and Tideline, by the steps of `planHandover`. */
export interface Handover {
  /** The object has changed. */
  update(): void;
  next(fitness: Fitness): HandoverTask;
  close(): void;
}

export interface HandoverOptions extends HandoverSettings {
  clock: Clock;
  operator: OperatorWatch;
  namespaces: LabelledNamespaces;
  writers: Writers;
}

type Write = Extract<HandoverStep, { step: 'pauseKeda' | 'completePause' | 'giveBack' | 'takeOver' }>;

// A write that was refused, as by KEDA's webhook, is tried again after this long.
const RETRY_MS = 30_000;

function eventsOf(write: Write, [hpa]: KedaHpa[] = []): ScalingEvent[] {
  if (write.step === 'completePause') return [];
  if (write.step === 'giveBack') return [{ reason: 'GaveBack', message: `Gave it back to KEDA: ${write.why}` }];
  if (write.step === 'pauseKeda') return [{ reason: 'TookOver', message: 'Paused it in KEDA, and took it over' }];
  const deleted = hpa ? `, and deleted HorizontalPodAutoscaler "${hpa.name}"` : '';
  return [{ reason: 'TookOver', message: `Took over from KEDA${deleted}` }];
}

export function followHandover(
  options: HandoverOptions,
  current: () => KedaObject<unknown>,
  enqueue: () => void,
): Handover {
  const { mode, graceMs, clock, operator, namespaces, writers } = options;
  const { namespace = '' } = current().metadata;
  // A function of its own, or the native reconciler would take it along when it withdraws.
  const wake = (): void => {
    enqueue();
  };
  const subscriptions = [operator.onChange(wake), namespaces.onChange(namespace, wake)];
  // The object contends for its target from the start, so that a newer policy cannot write while it is being translated.
  let entry = { key: shardKeyOf(current()), withdraw: writers.enter(current(), wake) };
  let seen = inputs();
  let memory: HandoverMemory = {};
  let cancelTimer: Cancel | undefined;
  // The watches show a write a moment after it is done, and until then it is repeated.
  let written: Write['step'] | undefined;
  let refused: { step: Write['step']; message: string; retryAtMs: number } | undefined;
  let lastWarning: string | undefined;

  // KEDA moves `lastActiveTime` at each poll, which matters only to a take-over.
  function inputs(): unknown[] {
    const { marks, metadata } = current();
    return [mode === 'manage' ? marks : { ...marks, lastActiveTime: undefined }, metadata.labels];
  }

  function hpas(): { ofKeda: KedaHpa[]; rival: string | undefined } | undefined {
    const object = current();
    const all = writers.hpasOf(object);
    const own = all?.filter((hpa) => isHpaOf({ ...object, spec: object.given }, hpa)) ?? [];
    const ofKeda = own.map(({ name, uid, ownerUid }) => ({ name, uid, owned: ownerUid !== undefined }));
    return all && { ofKeda, rival: all.find((hpa) => !own.includes(hpa))?.name };
  }

  function plan(fitness: Fitness): HandoverStep {
    const { marks, metadata } = current();
    const { ofKeda, rival } = hpas() ?? {};
    const facts = {
      ...{ mode, graceMs, marks, fitness, rival, operator: operator.current, hpas: ofKeda },
      selected: isSelected(metadata.labels, namespaces.labelsOf(namespace)),
    };
    const nowMs = clock.monotonic();
    const planned = planHandover(facts, memory, nowMs);
    memory = planned.memory;
    if (refused && refused.retryAtMs <= nowMs) refused = undefined;
    const wakeAtMs = Math.min(planned.wakeAtMs ?? Infinity, refused?.retryAtMs ?? Infinity);
    cancelTimer?.();
    if (wakeAtMs < Infinity) cancelTimer = clock.after(wakeAtMs - nowMs, wake);
    return planned.next;
  }

  /** Records the Event in an evaluation of its own, unless it was the last one. */
  function warning({ reason, message }: Problem, then: HandoverTask): HandoverTask {
    if (message === lastWarning) return then;
    lastWarning = message;
    const command = { reason, events: [{ reason, message, warning: true }], succeeded: wake };
    return { task: { next: 'act', command }, inCharge: then.inCharge };
  }

  function write(next: Write): HandoverTask {
    const { step } = next;
    if (refused?.step === step) {
      // An object that cannot be given back stays paused in KEDA, so it must go on being scaled.
      const inCharge = step === 'giveBack' && current().marks.pausedFor === 'tideline';
      const problem = { reason: 'HandoverFailed', message: refused.message };
      return warning(problem, { task: { next: inCharge ? 'scale' : 'shadow' }, inCharge });
    }
    const events = written === step ? [] : eventsOf(next, hpas()?.ofKeda);
    const command: Command = {
      action: { case: 'handover', value: { step } },
      reason: step === 'giveBack' ? 'GaveBack' : 'TookOver',
      events,
      succeeded() {
        [written, lastWarning] = [step, undefined];
      },
      failed({ reason, message }) {
        if (reason === STALE || reason === ACTUATOR_UNAVAILABLE) return;
        const verb = step === 'giveBack' ? 'give it back' : 'take it over';
        refused = { step, message: `cannot ${verb}: ${message}`, retryAtMs: clock.monotonic() + RETRY_MS };
      },
    };
    return { task: { next: 'act', command }, inCharge: false };
  }

  function finalize(): HandoverTask {
    const keepCount = hpas()?.ofKeda.length === 0 && writers.objection(current()) !== undefined;
    const command = { action: { case: 'restore', value: { keepCount } } as const, reason: 'Released' };
    return { task: { next: 'act', command }, inCharge: false };
  }

  function leftToKeda(next: Extract<HandoverStep, { step: 'shadow' | 'standBy' }>): HandoverTask {
    const problem = { reason: next.step === 'shadow' ? 'StaysWithKeda' : KEDA_RUNNING, message: next.why ?? '' };
    const handoverTask: HandoverTask = {
      task: next.step === 'shadow' ? { next: 'shadow' } : { next: 'report', problem },
      inCharge: false,
    };
    if (next.why !== undefined) return warning(problem, handoverTask);
    lastWarning = undefined;
    return handoverTask;
  }

  return {
    update() {
      const key = shardKeyOf(current());
      if (key !== entry.key) {
        entry.withdraw();
        entry = { key, withdraw: writers.enter(current(), wake) };
      }
      const before = seen;
      seen = inputs();
      if (!isDeepStrictEqual(before, seen)) enqueue();
    },
    next(fitness) {
      const next = plan(fitness);
      if (next.step !== written) written = undefined;
      switch (next.step) {
        case 'wait':
          return { task: { next: 'wait' }, inCharge: false };
        case 'scale':
          return { task: { next: 'scale' }, inCharge: true };
        case 'refuse':
          return { task: { next: 'report', problem: { reason: UNTRANSLATABLE, message: next.why } }, inCharge: true };
        case 'shadow':
        case 'standBy':
          return leftToKeda(next);
        case 'finalize':
          return finalize();
        default:
          return write(next);
      }
    },
    close() {
      for (const cancel of [...subscriptions, entry.withdraw, cancelTimer]) cancel?.();
    },
  };
}

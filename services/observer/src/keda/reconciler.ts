import { isDeepStrictEqual } from 'node:util';
import type { PolicyObject } from '@tideline/api/schema';
import { partsOf, type Enqueue, type ReconciledStatus, type Reconciler, type Task } from '@tideline/controller';
import type { Fitness, State } from '@tideline/keda';
import { followHandover, type HandoverOptions, type HandoverTask } from './handover.ts';
import type { KedaObject } from './objects.ts';
import type { Shadow } from './shadow.ts';
import { followTranslation, type TranslatorOptions, type Usable } from './translator.ts';

type Translated<Spec> = PolicyObject<Spec, State> & Usable<Spec>;

export interface KedaReconcilerOptions<Spec> extends TranslatorOptions<Spec> {
  /** Absent under --keda=shadow, where nothing is taken over. */
  handover: HandoverOptions | undefined;
  shadow: Shadow;
  /** The native kind's reconciler, which does all the scaling. */
  open(policy: Translated<Spec>, enqueue: Enqueue): Reconciler<Translated<Spec>>;
}

interface Native<Spec> {
  reconciler: Reconciler<Translated<Spec>>;
  dryRun: boolean;
  object: KedaObject<Spec>;
  usable: Usable<Spec>;
  /** How its last evaluation went, for this translation. */
  trial: { tried: boolean; failure?: string | undefined };
}

const triggersOf = ({ given }: KedaObject<unknown>): unknown => (given as { triggers?: unknown } | undefined)?.triggers;

const SHADOWING: HandoverTask = { task: { next: 'shadow' }, inCharge: false };

// An object that is not being scaled keeps what it last said, and above all its checkpoint.
function undecided({ status }: KedaObject<unknown>): ReconciledStatus {
  const { fields, conditions, checkpoint } = partsOf(status ?? {});
  return { fields, checkpoint, conditions: conditions.filter(({ type }) => type !== 'Ready') };
}

function trialOf(task: Task | undefined, { conditions, provisional }: ReconciledStatus): Native<unknown>['trial'] {
  if (task?.next === 'report') return { tried: true, failure: task.problem.message };
  const ready = conditions.find(({ type }) => type === 'Ready');
  if (!ready || ready.status === 'Unknown' || provisional) return { tried: false };
  return { tried: true, failure: ready.status === 'False' ? ready.message : undefined };
}

/** Translates an object and leaves it to the native reconciler: as a dry run while it is KEDA's, and then for real. */
export function reconcileKedaObject<Spec>(
  options: KedaReconcilerOptions<Spec>,
  first: KedaObject<Spec>,
  enqueue: Enqueue,
): Reconciler<KedaObject<Spec>> {
  const notice = (): void => {
    enqueue({ notable: true });
  };
  let object = first;
  let native: Native<Spec> | undefined;
  let nativeTask: Task | undefined;
  let inCharge = false;
  // The triggers as they were when they last worked. After a restart, they are taken to have worked.
  let proven = triggersOf(first);
  const translator = followTranslation(options, first, notice);
  const handover = options.handover && followHandover(options.handover, () => object, notice);

  // Its memory is dropped too: by the time it is needed again, KEDA or nobody will have been in charge.
  function closeNative(): void {
    native?.reconciler.close();
    native = undefined;
  }

  function nativeFor(usable: Usable<Spec>, dryRun: boolean): Reconciler<Translated<Spec>> {
    if (native?.dryRun !== dryRun) closeNative();
    if (native?.object === object && native.usable === usable) return native.reconciler;
    const policy = { ...object, ...usable, ...(dryRun && { spec: { ...usable.spec, dryRun }, status: undefined }) };
    native?.reconciler.update(policy);
    const open = (): Reconciler<Translated<Spec>> =>
      dryRun ? options.shadow(options.open(policy, enqueue), policy) : options.open(policy, enqueue);
    const trial = native?.usable === usable ? native.trial : { tried: false };
    native = { reconciler: native?.reconciler ?? open(), dryRun, object, usable, trial };
    return native.reconciler;
  }

  function isOnTrial({ dryRun, object: tried }: Native<Spec>): boolean {
    // A dry run that outlives the hand-over has no say in giving the object back.
    return dryRun ? object.marks.pausedFor !== 'tideline' : !isDeepStrictEqual(triggersOf(tried), proven);
  }

  function fitness(): Fitness {
    const { result } = translator;
    if (!result) return { state: 'pending' };
    if (!result.fault) {
      const trial = native && native.usable === result.usable && isOnTrial(native) ? native.trial : { tried: false };
      return { state: 'complete', ...trial };
    }
    const { problem, missingInput, everyTrigger } = result.fault;
    return { state: everyTrigger ? 'none' : 'partial', problem: problem.message, missingInput };
  }

  function observeNative(dryRun: boolean, nowMs: number): Task {
    const { usable, fault } = translator.result ?? {};
    if (usable) return (nativeTask = nativeFor(usable, dryRun).observe(nowMs));
    if (!fault) return { next: 'wait' };
    closeNative();
    return { next: 'report', problem: fault.problem };
  }

  function noteTrial(status: ReconciledStatus): void {
    if (!handover || !native || !nativeTask || !isOnTrial(native)) return;
    const trial = trialOf(nativeTask, status);
    if (trial.tried && trial.failure === undefined) proven = triggersOf(native.object);
    // Errors quote ports and times, so a failure that goes on keeps its first words.
    const outcome = ({ tried, failure }: typeof trial): boolean[] => [tried, failure === undefined];
    if (isDeepStrictEqual(outcome(trial), outcome(native.trial))) return;
    native.trial = trial;
    enqueue();
  }

  return {
    update(next) {
      object = next;
      translator.update(next);
      handover?.update();
    },
    canWait: () => native?.reconciler.canWait?.() ?? false,
    observe(nowMs) {
      const handoverTask = handover?.next(fitness()) ?? SHADOWING;
      const { task } = handoverTask;
      nativeTask = undefined;
      if (task.next === 'wait') return task;
      ({ inCharge } = handoverTask);
      if (task.next === 'report' || (!inCharge && native?.dryRun === false)) closeNative();
      if (task.next === 'report' || task.next === 'act') return task;
      return observeNative(task.next === 'shadow', nowMs);
    },
    status() {
      const status = native?.reconciler.status() ?? undecided(object);
      translator.setFailing(status.conditions.some((one) => one.type === 'Ready' && one.status === 'False'));
      noteTrial(status);
      return { ...status, withheld: !inCharge };
    },
    view: () => native?.reconciler.view() ?? { signals: [] },
    close() {
      translator.close();
      handover?.close();
      closeNative();
    },
  };
}

import { SLEEP_SCHEDULES, AUTOSCALERS, SCALED_OBJECTS } from '@tideline/api/registry';
import { toSleepPolicy, WAKE_FINALIZER, type SleepSchedule } from '@tideline/api/sleep-schedule';
import { reconcileKind } from '@tideline/controller';
import type { ControlledKind, Enqueue, Interruption, KindBinding, PolicyWatches } from '@tideline/controller';
import { sleepKind, type SleepTypes } from '@tideline/scaling/sleep';
import { concerns, toSleepWorkload } from '@tideline/workloads/sleep';
import type { ObserverContext } from '../context.ts';
import { watchPolicies } from '../shard.ts';
import { watchSleepers, type Sleepers } from './sleepers.ts';

// A question must stay small enough to share a batch with other namespaces'.
const MAX_WORKLOADS = 1000;

function targetOf({ spec: { selector } }: SleepSchedule): string {
  const { matchLabels = {}, matchExpressions = [] } = selector;
  const terms = [
    ...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`),
    ...matchExpressions.map(({ key, operator, values }) => `${key} ${operator}${values ? ` (${values.join()})` : ''}`),
  ];
  return terms.length > 0 ? `workloads with ${terms.join()}` : 'all workloads';
}

function onDeletion(schedule: SleepSchedule, sleepers: Sleepers): Interruption {
  const { namespace = '', finalizers } = schedule.metadata;
  if (!finalizers?.includes(WAKE_FINALIZER))
    return {
      next: 'report',
      problem: { reason: 'Deleting', message: 'the schedule is being deleted, and keeps nothing asleep' },
    };
  const workloads = sleepers
    .in(namespace)
    .map((sleeper) => toSleepWorkload(schedule, sleeper, sleepers.scalerOf(sleeper)))
    .filter(({ hasPolicy }) => hasPolicy);
  return { next: 'act', command: { action: { case: 'sleep', value: { workloads, release: true } }, reason: 'Awake' } };
}

function read(
  schedule: SleepSchedule,
  sleepers: Sleepers,
  fresh: boolean,
): ReturnType<PolicyWatches<SleepSchedule, SleepTypes>['read']> {
  if (!sleepers.known()) return { next: 'wait' };
  if (schedule.metadata.deletionTimestamp !== undefined) return onDeletion(schedule, sleepers);
  const concerned = sleepers.in(schedule.metadata.namespace ?? '').filter((sleeper) => concerns(schedule, sleeper));
  // Past the limit, those that sleep must still be woken.
  const kept =
    concerned.length > MAX_WORKLOADS ? concerned.filter(({ mark }) => mark).slice(0, MAX_WORKLOADS) : concerned;
  const workloads = kept.map((sleeper) => toSleepWorkload(schedule, sleeper, sleepers.scalerOf(sleeper)));
  const question = { policy: toSleepPolicy(schedule), workloads, stale: !fresh || sleepers.stale() };
  return { next: 'decide', input: { question, target: targetOf(schedule) } };
}

/** `kinds` gives all that this observer follows. Workloads are watched only while it has a schedule. */
export function createSleepKind(
  context: ObserverContext,
  kinds: () => ControlledKind[],
): ControlledKind<SleepSchedule> {
  const policies = watchPolicies<SleepSchedule>(context, SLEEP_SCHEDULES);
  let shared: Sleepers | undefined;
  let users = 0;

  function watch(first: SleepSchedule, enqueue: Enqueue): PolicyWatches<SleepSchedule, SleepTypes> {
    const scalers = kinds().filter(({ kind }) => kind === AUTOSCALERS.kind || kind === SCALED_OBJECTS.kind);
    const sleepers = (shared ??= watchSleepers(
      context,
      scalers.map((kind) => kind.policies),
    ));
    const { namespace = '' } = first.metadata;
    const stopListening = sleepers.onChange(namespace, enqueue);
    let schedule = first;
    users++;
    return {
      update(next) {
        schedule = next;
      },
      read: () => read(schedule, sleepers, policies.fresh),
      impairment() {
        if (sleepers.in(namespace).filter((sleeper) => concerns(schedule, sleeper)).length <= MAX_WORKLOADS)
          return policies.problem ?? sleepers.problem();
        const message = `it selects over ${String(MAX_WORKLOADS)} workloads, so no more fall asleep; divide them between schedules`;
        return { reason: 'TooManyWorkloads', message };
      },
      view: ({ fields }) => ({ capacity: { target: targetOf(schedule), current: fields.awakeWorkloads }, signals: [] }),
      close() {
        stopListening();
        if (--users > 0) return;
        sleepers.close();
        shared = undefined;
      },
    };
  }

  const binding: KindBinding<SleepSchedule, SleepTypes> = { kind: sleepKind, watch };
  return {
    kind: SLEEP_SCHEDULES.kind,
    policies,
    open: (schedule, enqueue) => reconcileKind(binding, context, schedule, enqueue),
    close: () => {
      policies.close();
    },
  };
}

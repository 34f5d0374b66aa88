import { InvalidField, type Plain } from '@tideline/contracts';
import type { SleepAction, SleepWorkload } from '@tideline/contracts/sleep';
import { toSleepPolicy, WAKE_FINALIZER, type SleepSchedule } from '@tideline/api/sleep-schedule';
import { SLEEP_SCHEDULES } from '@tideline/api/registry';
import { hasStatus, type CallOptions } from '@tideline/kube';
import { changeOf, MAX_CHANGES, sleepEndOf } from '@tideline/scaling/sleep';
import { mapLimited } from '@tideline/timing';
import { patchOf, projectSleeper, SLEEPER_KINDS, toSleepWorkload, type RawSleeper } from '@tideline/workloads/sleep';
import type { ActuatedKind, ActuatorContext } from '../kind.ts';
import { createRecords } from '../records.ts';
import { Refusal, retryConflicts } from '../refusal.ts';

type Named = Pick<Plain<SleepWorkload>, 'kind' | 'name' | 'hasPolicy' | 'driver'>;

const WRITES_AT_ONCE = 8;

function ignoreMissing(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
  return undefined;
}

/** One workload that cannot be written holds up no other. */
async function writeEach(workloads: Named[], write: (workload: Named) => Promise<void>): Promise<void> {
  const failures: unknown[] = [];
  await mapLimited(workloads, WRITES_AT_ONCE, (one) => write(one).catch((error: unknown) => failures.push(error)));
  if (failures.length > 0) throw failures[0];
}

export function createSleepKind(context: ActuatorContext): ActuatedKind<SleepSchedule> {
  const { kube, clock } = context;
  const records = createRecords<SleepSchedule>(context, SLEEP_SCHEDULES);

  function align(
    schedule: SleepSchedule,
    named: Named,
    untilAtMs: number | undefined,
    call: CallOptions,
  ): Promise<void> {
    const resource = SLEEPER_KINDS.find(({ kind }) => kind === named.kind);
    const name = { namespace: schedule.metadata.namespace, name: named.name };
    return retryConflicts(async () => {
      if (!resource) throw new InvalidField('action.workloads', `a ${named.kind} cannot sleep`);
      const stored = await kube.get<RawSleeper>(resource, name, call);
      const sleeper = stored && projectSleeper(resource.kind, stored);
      if (!sleeper) return;
      const change = changeOf(
        toSleepWorkload(schedule, sleeper, named),
        toSleepPolicy(schedule),
        untilAtMs,
        clock.now(),
      );
      if (!change) return;
      await kube
        .patch(resource, name, patchOf(sleeper, stored.metadata.resourceVersion, change), call)
        .catch(ignoreMissing);
    });
  }

  /** The observer's watches may not show the last marks yet, so they are looked for here. */
  async function release(schedule: SleepSchedule, managed: Named[], call: CallOptions): Promise<void> {
    const { namespace, name: own, deletionTimestamp } = schedule.metadata;
    if (deletionTimestamp === undefined) throw new Refusal('InvalidDecision', 'the schedule is not being deleted');
    const hasPolicy = new Set(managed.map(({ kind, name }) => `${kind}/${name}`));
    const marked: Named[] = [];
    for (const resource of SLEEPER_KINDS) {
      for (const stored of (await kube.list<RawSleeper>(resource, { namespace }, call).catch(ignoreMissing)) ?? []) {
        const sleeper = projectSleeper(resource.kind, stored);
        if (sleeper?.mark?.schedule === own)
          marked.push({ ...sleeper, hasPolicy: hasPolicy.has(`${sleeper.kind}/${sleeper.name}`) });
      }
    }
    await writeEach(marked, (named) => align(schedule, named, undefined, call));
    await records.setFinalizer(schedule, { name: WAKE_FINALIZER, present: false }, call).catch(ignoreMissing);
  }

  /** Nothing falls asleep unless the schedule that must wake it is sure to stay. */
  async function hold(schedule: SleepSchedule, call: CallOptions): Promise<void> {
    await records.setFinalizer(schedule, { name: WAKE_FINALIZER, present: true }, call).catch(ignoreMissing);
    const stored = (await records.read(schedule, call))?.metadata;
    const same = stored?.generation === schedule.metadata.generation && stored?.deletionTimestamp === undefined;
    if (!same || !stored?.finalizers?.includes(WAKE_FINALIZER))
      throw new Refusal('Stale', 'the schedule has changed since');
  }

  async function follow(schedule: SleepSchedule, action: Plain<SleepAction>, call: CallOptions): Promise<void> {
    if (action.workloads.length > MAX_CHANGES)
      throw new InvalidField('action.workloads', `give at most ${String(MAX_CHANGES)}`);
    const untilAtMs = sleepEndOf(toSleepPolicy(schedule), clock.now());
    if (untilAtMs !== action.untilAtMs)
      throw new Refusal('Stale', "by the actuator's clock, the schedule is in another phase");
    if (untilAtMs !== undefined) await hold(schedule, call);
    await writeEach(action.workloads, (named) => align(schedule, named, untilAtMs, call));
  }

  return {
    kind: SLEEP_SCHEDULES.kind,
    records,
    async apply(schedule, action, call) {
      if (action.case !== 'sleep') throw new InvalidField('action', 'a SleepSchedule takes only the action sleep');
      await (action.value.release
        ? release(schedule, action.value.workloads, call)
        : follow(schedule, action.value, call));
      return undefined;
    },
  };
}

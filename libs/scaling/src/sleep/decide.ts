import type { Plain } from '@tideline/contracts';
import type { Reason } from '@tideline/contracts/evaluation';
import type { SleepAction, SleepAnswer, SleepMark, SleepPolicy } from '@tideline/contracts/sleep';
import type { SleepQuestion, SleepWorkload } from '@tideline/contracts/sleep';
import { checkInstant, checkNested, required } from '../basics/checks.ts';
import { sooner } from '../basics/deadline.ts';
import type { Verdict } from '../kind.ts';
import { areUsable, checkSchedules, overridesAt } from '../schedules/index.ts';

type Policy = Plain<SleepPolicy>;
type Workload = Plain<SleepWorkload>;

/** The count and the mark that a workload should have. They are written together, so a crash cannot lose the count. */
export interface WorkloadChange {
  replicas: number;
  mark: Plain<SleepMark> | undefined;
}

/** The most workloads that one action changes. */
export const MAX_CHANGES = 50;

// Windows that overlap or touch make one sleep. A longer chain is followed as time passes.
const WINDOWS_AHEAD = 16;
const NAMES_SHOWN = 5;

/** When the present sleep ends. Undefined while awake, and for a schedule that makes no sense. */
export function sleepEndOf({ schedules, awakeUntilAtMs = 0 }: Policy, nowMs: number): number | undefined {
  if (!(nowMs >= awakeUntilAtMs) || !areUsable(schedules)) return undefined;
  let endMs: number | undefined;
  for (let window = 0; window < WINDOWS_AHEAD; window++) {
    const ends = schedules.flatMap((schedule) => {
      const { open, nextEdgeAtMs } = overridesAt([schedule], endMs ?? nowMs);
      return open.length > 0 ? (nextEdgeAtMs ?? []) : [];
    });
    if (ends.length === 0) break;
    endMs = Math.max(...ends);
  }
  return endMs;
}

function waking(
  { mark, selected, hasPolicy, replicas }: Workload,
  name: string,
  nowMs: number,
): WorkloadChange | undefined {
  // A mark that has run out may be that of a schedule which was removed by force.
  if (!mark || (mark.schedule !== name && !(selected && mark.untilAtMs <= nowMs))) return undefined;
  return { replicas: hasPolicy || replicas > 0 ? replicas : mark.replicas, mark: undefined };
}

/** Of two schedules, the one whose sleep lasts longer has the workload. */
function stands(mark: Plain<SleepMark>, wanted: Omit<Plain<SleepMark>, 'replicas'>): boolean {
  if (mark.schedule !== wanted.schedule) return mark.untilAtMs >= wanted.untilAtMs;
  return (['untilAtMs', 'byPolicy', 'wakeOnRequest'] as const).every((field) => mark[field] === wanted[field]);
}

function sleeping(workload: Workload, policy: Policy, untilAtMs: number, nowMs: number): WorkloadChange | undefined {
  const { mark, hasPolicy: byPolicy, replicas } = workload;
  const wanted = { schedule: policy.name, untilAtMs, byPolicy, wakeOnRequest: byPolicy && policy.wakeOnRequest };
  if (mark ? stands(mark, wanted) : !byPolicy && replicas === 0) return undefined;
  // What a policy runs during a sleep is not the count to come back to.
  const saved = mark && (replicas === 0 || (mark.byPolicy && nowMs < mark.untilAtMs)) ? mark.replicas : replicas;
  return { replicas: byPolicy ? replicas : 0, mark: { ...wanted, replicas: saved } };
}

/** Undefined for a workload that is as it should be, or that someone woke: a schedule acts once, and does not fight. */
export function changeOf(
  workload: Workload,
  policy: Policy,
  untilAtMs: number | undefined,
  nowMs: number,
): WorkloadChange | undefined {
  return untilAtMs !== undefined && workload.selected && workload.driver === undefined
    ? sleeping(workload, policy, untilAtMs, nowMs)
    : waking(workload, policy.name, nowMs);
}

function stateOf({ mark, replicas, driver }: Workload, change: WorkloadChange | undefined, asleep: boolean): string {
  if (change) return change.mark ? 'FallingAsleep' : 'Waking';
  if (driver !== undefined) return 'Driven';
  if (!mark) return asleep && replicas === 0 ? 'Asleep' : 'Awake';
  if (replicas === 0) return 'Asleep';
  return mark.byPolicy ? 'LeftToPolicy' : 'WokenElsewhere';
}

const WORDING = new Map([
  ['FallingAsleep', 'putting to sleep'],
  ['Waking', 'waking'],
  ['LeftToPolicy', 'running by leave of their policies, as for a request or a pause'],
  ['WokenElsewhere', 'woken by someone else, and left so until the next sleep'],
  ['Driven', 'left alone, because something else drives them'],
]);

/** Such as `Deployment/web, CronJob/mail and 3 more`. */
export function namesOf(workloads: Workload[]): string {
  const names = workloads
    .slice(0, NAMES_SHOWN)
    .map(({ kind, name, driver }) => `${kind}/${name}${driver ? ` (${driver})` : ''}`);
  const more = workloads.length - names.length;
  return names.join(', ') + (more > 0 ? ` and ${String(more)} more` : '');
}

function phaseOf({ schedules, awakeUntilAtMs = 0 }: Policy, endMs: number | undefined, nowMs: number): Plain<Reason> {
  if (endMs !== undefined) {
    const message = `schedule ${overridesAt(schedules, nowMs).open.join(' and ')} is open, so the workloads sleep`;
    return { code: 'Asleep', message, endsAtMs: endMs, values: {} };
  }
  const { open, nextEdgeAtMs } = overridesAt(schedules, Math.max(nowMs, awakeUntilAtMs));
  const endsAtMs = open.length > 0 ? awakeUntilAtMs : nextEdgeAtMs;
  return nowMs < awakeUntilAtMs
    ? { code: 'KeptAwake', message: 'the workloads were asked to stay awake', endsAtMs, values: {} }
    : { code: 'Awake', message: 'no schedule is open, so the workloads are awake', endsAtMs, values: {} };
}

export function actionOf(question: Plain<SleepQuestion>, nowMs: number): Plain<SleepAction> | undefined {
  const policy = required('policy', question.policy);
  const untilAtMs = sleepEndOf(policy, nowMs);
  const workloads = question.workloads.filter((workload) => {
    const change = changeOf(workload, policy, untilAtMs, nowMs);
    return change && !(change.mark && question.stale);
  });
  return workloads.length > 0 ? { workloads: workloads.slice(0, MAX_CHANGES), untilAtMs, release: false } : undefined;
}

/** Decides which workloads to put to sleep or to wake. It throws InvalidField for a question that makes no sense. */
export function decideSleep(question: Plain<SleepQuestion>, nowMs: number): Verdict<SleepAnswer> {
  const policy = required('policy', question.policy);
  checkNested('policy', policy, ({ schedules, awakeUntilAtMs }) => {
    checkSchedules(schedules);
    checkInstant('awakeUntil', awakeUntilAtMs);
  });
  const { workloads } = question;
  const endMs = sleepEndOf(policy, nowMs);
  const phase = phaseOf(policy, endMs, nowMs);
  const states = workloads.map((one) => stateOf(one, changeOf(one, policy, endMs, nowMs), endMs !== undefined));
  const details = [...WORDING].flatMap(([code, words]) => {
    const some = workloads.filter((_, index) => states[index] === code);
    return some.length === 0 ? [] : { code, message: `${words}: ${namesOf(some)}`, values: { workloads: some.length } };
  });
  const deadlines = [policy.awakeUntilAtMs, ...workloads.map(({ mark }) => mark?.untilAtMs)];
  return {
    answer: { action: actionOf(question, nowMs), phase: phase.code, untilAtMs: phase.endsAtMs, states },
    reasons: [phase, ...details],
    askAgainAtMs: deadlines.reduce(
      (first, atMs) => sooner(first, atMs, nowMs),
      overridesAt(policy.schedules, nowMs).nextEdgeAtMs,
    ),
  };
}

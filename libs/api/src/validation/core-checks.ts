import { InvalidField, type Plain } from '@tideline/contracts';
import type { SchedulePolicy, SignalPolicy } from '@tideline/contracts/policy';
import { checkJobPolicy } from '@tideline/scaling/jobs';
import { checkReplicaPolicy, prepare } from '@tideline/scaling/replicas';
import { toSchedulePolicy } from '../autoscaler/index.ts';
import { isRecord } from '../schema/index.ts';
import { toSignalPolicy, type Signal } from '../signal/index.ts';
import { hasFindingWithin, parsePath, type Finding, type Path } from './finding.ts';

type Schedule = Parameters<typeof toSchedulePolicy>[0];

const MAX_ITEMS = 32;

// What has a mistake gives way to something harmless of the same name, so that formulas can still refer to it.
const signalNamed = (name: string): Plain<SignalPolicy> => ({ name, perReplica: 1 });
const scheduleNamed = (name: string | undefined): Plain<SchedulePolicy> => ({
  name,
  cron: { start: '0 0 * * *', end: '0 1 * * *' },
});

function itemsOf(list: unknown): Record<string, unknown>[] {
  return Array.isArray(list) ? list.slice(0, MAX_ITEMS).map((item) => (isRecord(item) ? item : {})) : [];
}

/** What the API server lets through and the decider would refuse: formulas, cron ranges and time zones. */
export async function coreFindings(
  spec: Record<string, unknown>,
  base: Path,
  counted: 'replicas' | 'jobs',
  known: readonly Finding[],
): Promise<Finding[]> {
  const isSound = (...path: Path): boolean => !hasFindingWithin(known, [...base, ...path]);
  const nameOf = (list: string, { name }: Record<string, unknown>, index: number): string =>
    typeof name === 'string' && isSound(list, index, 'name') ? name : `#${String(index)}`;
  const signals = itemsOf(spec.signals).map((signal, index) =>
    isSound('signals', index) ? toSignalPolicy(signal as Signal) : signalNamed(nameOf('signals', signal, index)),
  );
  const schedules = itemsOf(spec.schedules).map((schedule, index) =>
    isSound('schedules', index)
      ? toSchedulePolicy(schedule as Schedule, { min: undefined, max: undefined })
      : scheduleNamed(nameOf('schedules', schedule, index)),
  );
  const policy = { maxReplicas: 1, maxJobs: 1, signals, schedules };
  await prepare(policy);

  // The core stops at its first complaint, so each is set aside and the check repeated.
  const findings: Finding[] = [];
  while (findings.length < 2 * MAX_ITEMS) {
    try {
      (counted === 'jobs' ? checkJobPolicy : checkReplicaPolicy)(policy);
      break;
    } catch (error) {
      if (!(error instanceof InvalidField)) throw error;
      const path = parsePath(error.field);
      findings.push({ path: [...base, ...path], message: error.problem });
      const [list, index] = path;
      if (typeof index !== 'number') break;
      if (list === 'signals') signals[index] = signalNamed(signals[index]?.name ?? '');
      else schedules[index] = scheduleNamed(schedules[index]?.name);
    }
  }
  return findings;
}

/** A NodeScaler's quiet hours are schedules by another name. */
export async function quietHoursFindings(consolidation: unknown, known: readonly Finding[]): Promise<Finding[]> {
  const base = ['spec', 'consolidation', 'quietHours'];
  if (!isRecord(consolidation) || hasFindingWithin(known, base)) return [];
  const findings = await coreFindings({ schedules: consolidation.quietHours }, [], 'replicas', []);
  return findings.map(({ path, message }) => ({ path: [...base, ...path.slice(1)], message }));
}

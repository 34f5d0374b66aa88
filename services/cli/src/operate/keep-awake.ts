import { SLEEP_SCHEDULES } from '@tideline/api/registry';
import { openCluster } from '../client/cluster.ts';
import { notFound, selectionOf } from '../client/policy-kinds.ts';
import { findPolicies } from '../client/stored-policies.ts';
import { UsageError, type CliContext } from '../context.ts';
import type { KubeFlags } from '../options/client-flags.ts';
import { writeLines } from '../terminal/plain-text.ts';
import { moment } from '../terminal/times.ts';
import { expiryOf, type ExpiryFlags } from './expiry.ts';

export interface KeepAwakeFlags extends KubeFlags, ExpiryFlags {
  release?: boolean;
}

/** Sets a SleepSchedule's `awakeUntil` with the user's own rights. */
export async function keepAwake(text: string, flags: KeepAwakeFlags, context: CliContext): Promise<void> {
  const { name, kinds } = selectionOf(text, '');
  if (!kinds.includes(SLEEP_SCHEDULES)) throw new UsageError('name a SleepSchedule; see kubectl get sleepschedules');
  if (flags.release && (flags.for ?? flags.until) !== undefined)
    throw new UsageError('--release goes back to the schedule now: leave out --for and --until');
  const nowMs = context.clock.now();
  const untilMs = flags.release ? undefined : expiryOf(flags, nowMs);
  const { kube, namespace } = await openCluster(flags, context);
  const selection = { namespace, name, kinds: [SLEEP_SCHEDULES] };
  if ((await findPolicies(kube, selection)).length === 0) throw notFound(selection);
  const awakeUntil = untilMs === undefined ? null : new Date(untilMs).toISOString();
  await kube.patch(SLEEP_SCHEDULES, { namespace, name }, { spec: { awakeUntil } });
  const outcome = untilMs === undefined ? 'follows its schedules again' : `stays awake until ${moment(untilMs, nowMs)}`;
  writeLines(context.stdout, [`sleepschedule/${name} ${outcome}`]);
}

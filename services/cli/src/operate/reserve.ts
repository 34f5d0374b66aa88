import { changeReservation } from '@tideline/actuator';
import { checkedTraceparent, silentTelemetry } from '@tideline/telemetry';
import { openCluster } from '../client/cluster.ts';
import { selectionOf } from '../client/policy-kinds.ts';
import { UsageError, type CliContext } from '../context.ts';
import type { KubeFlags } from '../options/client-flags.ts';
import { writeLines } from '../terminal/plain-text.ts';
import { moment } from '../terminal/times.ts';
import { expiryOf, type ExpiryFlags } from './expiry.ts';

export interface ReserveFlags extends KubeFlags, ExpiryFlags {
  replicas?: number;
  id: string;
  release?: boolean;
}

function promiseOf(flags: ReserveFlags, nowMs: number): { replicas: number; expiresAtMs: number } | undefined {
  if (flags.release && (flags.replicas ?? flags.for ?? flags.until) !== undefined)
    throw new UsageError('--release ends the whole reservation now: leave out --replicas, --for and --until');
  if (flags.release) return undefined;
  if (flags.replicas === undefined) throw new UsageError('give --replicas, or --release to end a reservation');
  return { replicas: flags.replicas, expiresAtMs: expiryOf(flags, nowMs) };
}

/** Writes the Reservation as the actuator would, but with the user's own rights, so that it needs no observer. */
export async function reserve(text: string, flags: ReserveFlags, context: CliContext): Promise<void> {
  const { clock } = context;
  const { name, kinds } = selectionOf(text, '');
  if (!kinds.some(({ kind }) => kind === 'Autoscaler' || kind === 'Worker'))
    throw new UsageError('only an Autoscaler, or a Worker that has one, takes reservations');
  const promise = promiseOf(flags, clock.now());
  const { kube, namespace } = await openCluster(flags, context);
  const identity = { namespace, autoscaler: name, id: flags.id };
  const writer = { kube, clock, telemetry: silentTelemetry(), namespace: undefined };
  const changed = await changeReservation(writer, {
    change: promise ? { case: 'reserve', value: { ...identity, ...promise } } : { case: 'release', value: identity },
    traceparent: checkedTraceparent(context.env.TRACEPARENT),
  });

  const subject = `reservation "${flags.id}" of autoscaler/${name}`;
  if (promise && !changed) throw new Error(`${subject} was released and is still remembered: choose another --id`);
  if (!changed) throw new Error(`there is no ${subject} in namespace "${namespace}"; see kubectl get reservations`);
  const outcome = promise && `adds ${String(promise.replicas)} until ${moment(promise.expiresAtMs, clock.now())}`;
  writeLines(context.stdout, [`${subject} ${outcome ?? 'released'}`]);
}

import { checkedTraceparent } from '@tideline/telemetry';
import { namespaceOf, tryCluster } from '../client/cluster.ts';
import { findObserver } from '../client/find-observer.ts';
import { hasCode } from '../client/observer-link.ts';
import { UsageError, type CliContext } from '../context.ts';
import type { ClientFlags } from '../options/client-flags.ts';
import { writeLines } from '../terminal/plain-text.ts';
import { moment } from '../terminal/times.ts';
import { durationMsOf } from './expiry.ts';

export interface PushFlags extends ClientFlags {
  for: string;
}

const LONGEST_MS = 86_400_000;
const NUMBER = /^(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

export async function push(name: string, text: string, flags: PushFlags, context: CliContext): Promise<void> {
  const [value, lifetimeMs] = [Number(text), durationMsOf(flags.for)];
  if (!NUMBER.test(text) || !Number.isFinite(value))
    throw new UsageError('write the value as a number that is not negative, such as 250');
  if (lifetimeMs <= 0 || lifetimeMs > LONGEST_MS) throw new UsageError('--for: give a duration above 0, up to 24h');
  const cluster = await tryCluster(flags, context);
  const values = [{ namespace: namespaceOf(flags, cluster), name, value, lifetimeMs }];
  const traceparent = checkedTraceparent(context.env.TRACEPARENT);
  const { client, close } = await findObserver(flags, cluster);
  const { outcomes } = await client
    .pushValues({ values }, { metadata: traceparent ? { traceparent } : {} })
    .catch((error: unknown) => {
      if (!hasCode(error, 'PermissionDenied') || flags.token) throw error;
      throw new Error(`${error.message}; --token gives the token of an account that has it`);
    })
    .finally(close);

  const nowMs = context.clock.now();
  writeLines(context.stdout, [`${name} is ${String(value)} until ${moment(nowMs + lifetimeMs, nowMs)}`]);
  const warning = outcomes[0]?.warning;
  if (warning) writeLines(context.stderr, [`warning: ${warning.message}`]);
}

import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAuthority } from '@tideline/rpc/testing';
import {
  startCluster,
  startJaeger,
  startRedis,
  startTideline,
  tempDir,
  type ClusterOptions,
  type Role,
  type Tideline,
} from '../stack/index.ts';
import type { Rig } from './fleet.ts';

export const MODES = { run: '`tideline run`', separate: 'three processes, mTLS, tracing' };
export type Mode = keyof typeof MODES;

/** Runs a scenario on a new API server and Redis. No controller makes pods, as they would be all that is measured. */
export async function withRig<T>(scenario: (rig: Rig) => Promise<T>, options: ClusterOptions = {}): Promise<T> {
  const [cluster, redis] = await Promise.all([startCluster(options), startRedis()]);
  try {
    return await scenario({ cluster, redis });
  } finally {
    await Promise.all([cluster.stop(), redis.stop()]);
  }
}

export async function tlsFlags(): Promise<Record<Role, string[]>> {
  const authority = await createAuthority('bench');
  function flags(role: Role): string[] {
    const [folder, files] = [tempDir('tls'), authority.issue(`tideline-${role}`)];
    copyFileSync(files.certFile, join(folder, 'tls.crt'));
    copyFileSync(files.keyFile, join(folder, 'tls.key'));
    copyFileSync(files.caFile, join(folder, 'ca.crt'));
    return ['--tls-dir', folder];
  }
  return { observer: flags('observer'), decider: flags('decider'), actuator: flags('actuator') };
}

export async function withTideline<T>(
  { cluster, checkout }: Rig,
  mode: Mode,
  scenario: (tideline: Tideline) => Promise<T>,
): Promise<T> {
  const jaeger = mode === 'separate' ? await startJaeger() : undefined;
  const env = jaeger && { ...jaeger.env, OTEL_BSP_SCHEDULE_DELAY: undefined };
  const tideline = await startTideline({ cluster, checkout, mode, env, args: jaeger && (await tlsFlags()) });
  try {
    return await scenario(tideline);
  } finally {
    await tideline.stop();
    await jaeger?.kill();
  }
}

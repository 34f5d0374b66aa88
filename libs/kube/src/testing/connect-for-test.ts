import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { silentTelemetry } from '@tideline/telemetry';
import { tempDir } from '@tideline/test/stack';
import { systemClock } from '@tideline/timing';
import { onTestFinished } from 'vitest';
import { connectKube, type Kube, type KubeOptions } from '../connect.ts';

/** A client that lasts as long as the test. */
export async function connectForTest(kubeconfig: string, options: Partial<KubeOptions> = {}): Promise<Kube> {
  const kube = await connectKube({ kubeconfig, env: {}, clock: systemClock, telemetry: silentTelemetry(), ...options });
  onTestFinished(() => kube.close());
  return kube;
}

/** Writes a kubeconfig. `user` and `cluster` are fields in the file's own spelling. */
export function kubeconfigFor(
  { url, ca = '', token }: { url: string; ca?: string; token?: string },
  { user = { token }, cluster = {} }: { user?: object; cluster?: object } = {},
): string {
  const path = join(tempDir('kubeconfig'), 'config');
  const config = {
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    clusters: [{ name: 'test', cluster: { server: url, 'certificate-authority-data': btoa(ca), ...cluster } }],
    users: [{ name: 'test', user }],
  };
  writeFileSync(path, JSON.stringify(config));
  return path;
}

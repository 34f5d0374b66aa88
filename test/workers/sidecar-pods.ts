import { randomInt } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cliEntry, tempDir, type KubeObject, type KubeletOptions } from '../stack/index.ts';

/** Has the simulated kubelet run the real sidecar for pods in namespaces with this prefix, each on a loopback address of its own. */
export function sidecarPods(prefix: string): KubeletOptions {
  const subnet = `127.${randomInt(1, 255)}.${randomInt(255)}`;
  const tokenFile = join(tempDir('pod'), 'token');
  writeFileSync(tokenFile, 'token');
  const replicaOf = ({ labels }: KubeObject['metadata']): number =>
    Number(labels?.['apps.kubernetes.io/pod-index'] ?? 0);
  const podIp = ({ metadata }: Pick<KubeObject, 'metadata'>): string => `${subnet}.${replicaOf(metadata) + 1}`;
  return {
    podIp,
    run(pod) {
      if (!pod.metadata.namespace?.startsWith(prefix)) return undefined;
      const env = Object.fromEntries((pod.spec.containers[1]?.env ?? []).map(({ name, value }) => [name, value]));
      const place = [`--host=${podIp(pod)}`, `--replica=${replicaOf(pod.metadata)}`, '--metrics-port=0'];
      return {
        command: process.execPath,
        args: [cliEntry(), 'sidecar', 'run', ...place, `--token-file=${tokenFile}`],
        env,
      };
    },
  };
}

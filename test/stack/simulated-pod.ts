import { setTimeout as sleep } from 'node:timers/promises';
import { statusOf } from './api-connection.ts';
import type { ClusterAccess } from './cluster-access.ts';
import { endedStatus, hasEnded, runningStatus, type Pod } from './pod-status.ts';
import { startProcess, type Env, type Process } from './process.ts';

export interface PodOptions {
  /** From being bound to being Ready. Default 0. */
  startupMs?: number | ((pod: Pod) => number);
  /** Default 127.0.0.1. */
  podIp?: (pod: Pod) => string;
  /** The local process that stands for a pod, if any. It gets the plain `env` values of the first container. */
  run?: (pod: Pod) => { command: string; args?: string[]; env?: Env } | undefined;
}

export interface SimulatedPod {
  /** Stops it within its grace period and completes its deletion. */
  terminate(graceSeconds: number): Promise<void>;
  finish(exitCode: number): Promise<void>;
  /** Kills it without telling the API server. */
  abandon(): Promise<void>;
}

function startContainer(pod: Pod, { run }: PodOptions): Process | undefined {
  const program = run?.(pod);
  if (!program) return undefined;
  const declared = Object.fromEntries((pod.spec.containers[0]?.env ?? []).map(({ name, value }) => [name, value]));
  const env = { HOSTNAME: pod.metadata.name, ...declared, ...program.env };
  return startProcess(program.command, program.args, { env });
}

/** Retries through an outage of the API server. A refusal that means "that pod is gone" ends it. */
async function persist(write: () => Promise<unknown>, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    try {
      await write();
      return;
    } catch (error) {
      if ([404, 409, 422].includes(statusOf(error) ?? 0)) return;
      await sleep(250, undefined, { ref: false });
    }
  }
}

/** Takes one bound pod through its life. */
export function simulatePod(cluster: ClusterAccess, pod: Pod, options: PodOptions): SimulatedPod {
  const { name, namespace = 'default', uid } = pod.metadata;
  const { startupMs = 0, podIp = () => '127.0.0.1' } = options;
  const objects = cluster.namespace(namespace);
  const [ending, abandoned] = [new AbortController(), new AbortController()];
  let container: Process | undefined;
  let writes = Promise.resolve();
  let terminating: Promise<void> | undefined;

  const inOrder = (write: () => Promise<unknown>): Promise<void> =>
    (writes = writes.then(() => persist(write, abandoned.signal)));
  // The uid keeps a late write off a new pod of the same name.
  const report = (status: object): Promise<void> =>
    inOrder(() => objects.patch('Pod', `${name}/status`, { metadata: { uid }, status }));
  const survives = (ms: number): Promise<boolean> => sleep(ms, true, { signal: ending.signal }).catch(() => false);

  async function live(): Promise<void> {
    let delayMs = typeof startupMs === 'number' ? startupMs : startupMs(pod);
    while (await survives(delayMs)) {
      container = startContainer(pod, options);
      await report(runningStatus(pod, podIp(pod)));
      const exit = await container?.exited;
      if (!exit || ending.signal.aborted) return;
      const { restartPolicy } = pod.spec;
      if (restartPolicy === 'Never' || (restartPolicy === 'OnFailure' && exit.code === 0)) return end(exit.code ?? 137);
      delayMs = 1000;
    }
  }

  async function end(exitCode: number): Promise<void> {
    ending.abort();
    await container?.kill();
    await report(endedStatus(pod, exitCode));
  }

  async function terminate(graceSeconds: number): Promise<void> {
    if (!ending.signal.aborted) {
      ending.abort();
      const exit = await container?.stop(graceSeconds * 1000);
      await end(exit?.code ?? 143);
    }
    await inOrder(() => objects.delete('Pod', name, { gracePeriodSeconds: 0, preconditions: { uid } }));
  }

  if (hasEnded(pod)) ending.abort();
  else void live();
  return {
    terminate: (graceSeconds) => (terminating ??= terminate(graceSeconds)),
    finish: end,
    async abandon() {
      ending.abort();
      abandoned.abort();
      await container?.kill();
    },
  };
}

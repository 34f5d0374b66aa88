import type { KubeObject } from './kube-object.ts';

export type Pod = KubeObject<
  {
    nodeName?: string;
    restartPolicy?: string;
    containers: { name: string; image: string; env?: { name: string; value?: string }[] }[];
  },
  { phase?: string; podIP?: string; conditions?: { type: string; status: string }[] }
>;

export function isReady(pod: Pod): boolean {
  const conditions = pod.status?.conditions ?? [];
  return (
    !pod.metadata.deletionTimestamp && conditions.some(({ type, status }) => type === 'Ready' && status === 'True')
  );
}

export function hasEnded(pod: Pod): boolean {
  return pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed';
}

function status(pod: Pod, phase: string, state: object): object {
  const ready = phase === 'Running';
  const lastTransitionTime = new Date().toISOString();
  return {
    phase,
    conditions: Object.entries({ PodScheduled: true, Initialized: true, ContainersReady: ready, Ready: ready }).map(
      ([type, holds]) => ({ type, status: holds ? 'True' : 'False', lastTransitionTime }),
    ),
    containerStatuses: pod.spec.containers.map(({ name, image }) => ({ name, image, ready, started: ready, state })),
  };
}

export function runningStatus(pod: Pod, ip: string): object {
  const startTime = new Date().toISOString();
  return { ...status(pod, 'Running', { running: { startedAt: startTime } }), startTime, podIP: ip, podIPs: [{ ip }] };
}

export function endedStatus(pod: Pod, exitCode: number): object {
  const terminated = { exitCode, reason: exitCode ? 'Error' : 'Completed', finishedAt: new Date().toISOString() };
  return status(pod, exitCode ? 'Failed' : 'Succeeded', { terminated });
}

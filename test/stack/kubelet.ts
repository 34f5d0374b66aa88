import type { ClusterAccess } from './cluster-access.ts';
import { eventually } from './eventually.ts';
import type { Pod } from './pod-status.ts';
import { simulatedNode, type NodeOptions } from './simulated-node.ts';
import { simulatePod, type PodOptions, type SimulatedPod } from './simulated-pod.ts';

export interface KubeletOptions extends PodOptions {
  /** The nodes to begin with. Default `['node-1']`. */
  nodes?: string[];
}

export interface Kubelet {
  nodes(): string[];
  addNode(name: string, options?: NodeOptions): Promise<void>;
  /** Deletes the node and, as Kubernetes would, the pods that are still on it. */
  removeNode(name: string): Promise<void>;
  /** Ends a pod as Succeeded, or with another exit code than 0 as Failed. Waits until the pod is bound. */
  finishPod(pod: Pick<Pod, 'metadata'>, exitCode?: number): Promise<void>;
  /** Kills the pods' processes. Their objects and the nodes stay. */
  stop(): Promise<void>;
}

/** A light stand-in for the kubelets of simulated nodes. It runs the pods that the real scheduler binds to them. */
export async function startKubelet(cluster: ClusterAccess, options: KubeletOptions = {}): Promise<Kubelet> {
  const nodes = new Set<string>();
  const removed = new Set<string>();
  const pods = new Map<string | undefined, SimulatedPod>();

  function sync(pod: Pod): void {
    const { uid, deletionTimestamp, deletionGracePeriodSeconds = 0 } = pod.metadata;
    const node = pod.spec.nodeName ?? '';
    if (!nodes.has(node) && !removed.has(node)) return;
    const simulated = pods.get(uid) ?? simulatePod(cluster, pod, options);
    pods.set(uid, simulated);
    if (removed.has(node)) void simulated.terminate(0);
    else if (deletionTimestamp) void simulated.terminate(deletionGracePeriodSeconds);
  }

  const watch = await cluster.watch<Pod>('Pod', (pod, type) => {
    if (type !== 'DELETED') return sync(pod);
    void pods.get(pod.metadata.uid)?.abandon();
    pods.delete(pod.metadata.uid);
  });

  const kubelet: Kubelet = {
    nodes: () => [...nodes],
    async addNode(name, node = {}) {
      await cluster.create(simulatedNode(name, node));
      removed.delete(name);
      nodes.add(name);
      watch.items().forEach(sync);
    },
    async removeNode(name) {
      await cluster.delete('Node', name);
      if (nodes.delete(name)) removed.add(name);
      watch.items().forEach(sync);
    },
    async finishPod({ metadata }, exitCode = 0) {
      await eventually(() => pods.has(metadata.uid));
      await pods.get(metadata.uid)?.finish(exitCode);
    },
    async stop() {
      watch.stop();
      await Promise.all([...pods.values()].map((pod) => pod.abandon()));
    },
  };
  for (const name of options.nodes ?? ['node-1']) await kubelet.addNode(name);
  return kubelet;
}

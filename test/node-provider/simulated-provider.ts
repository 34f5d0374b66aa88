import {
  CloudProvider,
  InstanceStatus_InstanceState as InstanceState,
  type NodeGroupTemplateNodeInfoResponse,
} from '@tideline/contracts/external/external/cloud_provider';
import type { Plain } from '@tideline/contracts';
import { implement, RpcError, startServer, type Handlers, type TlsFiles } from '@tideline/rpc';
import { silentTelemetry } from '@tideline/telemetry';
import type { Kubelet, NodeOptions } from '../stack/index.ts';

export interface GroupOptions {
  /** How long a machine takes to join. Default 0. */
  bootMs?: number;
  /** At this size it refuses to delete any machine, working or not. Default 0. */
  minSize?: number;
  maxSize?: number;
  node?: NodeOptions;
  /** Each new machine goes to the zone that has the fewest. */
  zones?: string[];
  /** Answers NodeGroupTemplateNodeInfo, which is otherwise unimplemented. */
  template?: () => Plain<NodeGroupTemplateNodeInfoResponse>;
}

/** A node group. Tests may change its options and faults at any time. */
export interface SimulatedGroup extends GroupOptions {
  /** Each machine's name, and whether it has joined. */
  readonly machines: Map<string, boolean>;
  /** Every request to change the group, refused ones included. */
  readonly calls: { method: 'increase' | 'delete'; count: number; atMs: number }[];
  /** Requests that have no machine. They count in the target size. */
  unfilled: number;
  /** Deleted machines that are still listed as running, and still have their Nodes. */
  readonly lingering: Set<string>;
  /** Let deleted machines linger, as AWS does for a while. */
  slowToDelete?: boolean;
  /** Accept requests to grow, and leave them unfilled. */
  outOfStock?: boolean;
  /** Refuse to grow, with this message. */
  refusal?: string | undefined;
  /** Make machines that never join. */
  stillborn?: boolean;
  /** A request to grow takes effect, and is answered, only once this has resolved. */
  delay?: Promise<unknown> | undefined;
}

export interface SimulatedProvider {
  address: string;
  addGroup(id: string, options?: GroupOptions): SimulatedGroup;
  stop(): Promise<void>;
}

type Machines = Pick<Kubelet, 'addNode' | 'removeNode'>;

const providerIdOf = (name: string): string => `simulated://${name}`;
const targetSizeOf = ({ machines, unfilled }: SimulatedGroup): number => machines.size + unfilled;

/** A server of Cluster Autoscaler's external provider protocol, whose machines are a stand-in kubelet's nodes. */
export async function startSimulatedProvider(kubelet: Machines, tls?: TlsFiles): Promise<SimulatedProvider> {
  const groups = new Map<string, SimulatedGroup>();
  const booting = new Map<string, NodeJS.Timeout>();
  const joins = new Map<string, Promise<void>>();
  const zoneOf = new Map<string, string>();
  let serial = 0;

  function find(id: string): SimulatedGroup {
    const group = groups.get(id);
    if (!group) throw new RpcError('NotFound', `no node group ${id}`);
    return group;
  }

  function labelsOf({ zones = [], machines, node }: SimulatedGroup, name: string): Record<string, string> {
    const size = (zone: string): number => [...machines.keys()].filter((each) => zoneOf.get(each) === zone).length;
    const [zone] = zones.toSorted((a, b) => size(a) - size(b));
    if (zone) zoneOf.set(name, zone);
    return { ...node?.labels, ...(zone && { 'topology.kubernetes.io/zone': zone }) };
  }

  function boot(group: SimulatedGroup, name: string): void {
    const labels = labelsOf(group, name);
    group.machines.set(name, false);
    const join = async (): Promise<void> => {
      await kubelet.addNode(name, { ...group.node, labels, providerId: providerIdOf(name) });
      if (group.machines.has(name)) group.machines.set(name, true);
    };
    // A machine that cannot register stays as one that is being created, as a real one would.
    if (!group.stillborn)
      booting.set(
        name,
        setTimeout(
          () =>
            joins.set(
              name,
              join().catch(() => undefined),
            ),
          group.bootMs,
        ),
      );
  }

  const handlers: Handlers<typeof CloudProvider> = {
    refresh: () => ({}),
    nodeGroups: () => ({
      nodeGroups: [...groups].map(([id, { minSize = 0, maxSize = 100 }]) => ({ id, minSize, maxSize })),
    }),
    nodeGroupForNode: ({ node }) => ({
      nodeGroup: { id: [...groups].find(([, { machines }]) => machines.has(node?.name ?? ''))?.[0] ?? '' },
    }),
    nodeGroupTargetSize: ({ id }) => ({ targetSize: targetSizeOf(find(id)) }),
    nodeGroupNodes: ({ id }) => ({
      instances: [...find(id).machines.keys(), ...find(id).lingering].map((name) => ({
        id: providerIdOf(name),
        status: {
          instanceState: find(id).machines.get(name) === false ? InstanceState.CREATING : InstanceState.RUNNING,
        },
      })),
    }),
    nodeGroupTemplateNodeInfo({ id }) {
      const { template } = find(id);
      if (!template) throw new RpcError('Unimplemented', 'this group has no template');
      return template();
    },
    async nodeGroupIncreaseSize({ id, delta }) {
      const group = find(id);
      group.calls.push({ method: 'increase', count: delta, atMs: Date.now() });
      await group.delay;
      if (group.refusal) throw new RpcError('ResourceExhausted', group.refusal);
      if (delta <= 0) throw new RpcError('InvalidArgument', 'delta must be positive');
      if (group.outOfStock) group.unfilled += delta;
      else for (let made = 0; made < delta; made++) boot(group, `${id}-${++serial}`);
      return {};
    },
    nodeGroupDecreaseTargetSize({ id, delta }) {
      const group = find(id);
      if (delta >= 0) throw new RpcError('InvalidArgument', 'delta must be negative');
      if (group.unfilled + delta < group.lingering.size)
        throw new RpcError('Unknown', 'that would delete listed machines');
      group.unfilled += delta;
      return {};
    },
    async nodeGroupDeleteNodes({ id, nodes }) {
      const group = find(id);
      const { machines, calls, minSize = 0 } = group;
      calls.push({ method: 'delete', count: nodes.length, atMs: Date.now() });
      if (targetSizeOf(group) <= minSize) throw new RpcError('Unknown', `group ${id} is at its minimum size`);
      const names = [...machines.keys()].filter((name) => nodes.some((node) => node.providerId === providerIdOf(name)));
      if (names.length < nodes.length) throw new RpcError('InvalidArgument', `a node is not in group ${id}`);
      for (const name of names) {
        clearTimeout(booting.get(name));
        machines.delete(name);
        if (group.slowToDelete) group.lingering.add(name);
      }
      if (group.slowToDelete) return {};
      await Promise.all(names.map(async (name) => joins.get(name)?.then(() => kubelet.removeNode(name))));
      return {};
    },
  };

  const services = [implement(CloudProvider, handlers)];
  const server = await startServer({ host: '127.0.0.1', port: 0, tls, telemetry: silentTelemetry(), services });
  return {
    address: server.address,
    addGroup(id, options) {
      const group = {
        ...options,
        machines: new Map<string, boolean>(),
        calls: [],
        unfilled: 0,
        lingering: new Set<string>(),
      };
      groups.set(id, group);
      return group;
    },
    async stop() {
      booting.forEach(clearTimeout);
      await server.shutdown();
    },
  };
}

// Pools on the real scheduler, for the specs of NodeScalers.
import type { NodeScaler, NodeScalerStatus } from '@tideline/api/node-scaler';
import { expect } from 'vitest';
import type { NodeStack, SimulatedGroup, SimulatedPool } from '../node-provider/index.ts';
import { deployment, eventually, isReady, type Pod } from '../stack/index.ts';

interface Event {
  involvedObject: { name: string };
  reason: string;
  message: string;
}

interface TestPool extends SimulatedPool {
  events: () => Promise<Event[]>;
  scale: (replicas: number, podSpec?: object, workload?: string) => Promise<unknown>;
  calls: (method: string) => SimulatedGroup['calls'];
  /** Waits until that many pods are ready. */
  running: (count: number) => Promise<void>;
  cordoned: () => Promise<string[]>;
}

interface Pools {
  statusOf: (name: string) => Promise<NodeScalerStatus>;
  reaches: (name: string, status: object) => Promise<void>;
  newPool: (...args: Parameters<NodeStack['addPool']>) => Promise<TestPool>;
}

export const condition = (type: string, fields: object): object => ({
  conditions: expect.arrayContaining([expect.objectContaining({ type, ...fields })]) as unknown,
});

export const requesting = (cpu: string): object => ({
  containers: [{ name: 'main', image: 'main', resources: { requests: { cpu } } }],
});

export function poolsOn(stack: () => NodeStack): Pools {
  const statusOf: Pools['statusOf'] = async (name) =>
    (await stack().cluster.get<NodeScaler>('NodeScaler', name)).status ?? {};
  const reaches: Pools['reaches'] = (name, status) =>
    eventually(async () => expect(await statusOf(name)).toMatchObject(status));

  const newPool: Pools['newPool'] = async (name, ...options) => {
    const { cluster } = stack();
    const { group, home, onPool } = await stack().addPool(name, ...options);
    await reaches(name, { nodes: expect.any(Number) as unknown });
    return {
      ...{ group, home, onPool },
      events: async () => (await cluster.list<Event>('v1/Event')).filter((event) => event.involvedObject.name === name),
      scale: (replicas, podSpec = {}, workload = 'web') =>
        home.apply(deployment(workload, replicas, { ...onPool, ...podSpec })),
      calls: (method) => group.calls.filter((call) => call.method === method),
      running: (count) =>
        eventually(async () => expect((await home.list<Pod>('Pod')).filter(isReady)).toHaveLength(count)),
      cordoned: async () =>
        (await cluster.list('Node', `pool=${name}`))
          .filter(({ spec }) => spec.unschedulable)
          .map(({ metadata }) => metadata.name),
    };
  };

  return { statusOf, reaches, newPool };
}

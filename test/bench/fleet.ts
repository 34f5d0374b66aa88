import { mapLimited } from '@tideline/timing';
import { autoscaler } from '../autoscalers/index.ts';
import {
  deployment,
  eventually,
  type Cluster,
  type KubeObject,
  type Namespace,
  type RedisServer,
} from '../stack/index.ts';
import { apiWrites } from './usage.ts';

export interface Rig {
  cluster: Cluster;
  redis: RedisServer;
  /** Another checkout, whose build runs here in place of this one's. */
  checkout?: string;
}

export interface Additions {
  /** Messages in each list, and replicas of each Deployment, at the start. One message asks for one replica. */
  load?: number;
  /** Replicas at the start, if not as many. */
  replicas?: number;
  /** Replaces the Redis signal; `null` leaves the Autoscaler out. */
  signal?: ((name: string) => object) | null;
}

/** Deployments in one namespace, each with an Autoscaler on its own Redis list, seen through a watch. */
export interface Fleet {
  namespace: Namespace;
  add(count: number, additions?: Additions): Promise<string[]>;
  key(name: string): string;
  /** Resolves with the time at which the watch shows this count. Call it before causing the change. */
  seen(name: string, replicas: number): Promise<number>;
  /** The reference: one write to /scale on an open connection. */
  writeScale(name: string, replicas: number): Promise<unknown>;
  stop(): void;
}

/** Waits until every status and Event has been written, and gives the time of the last write, to within a second. */
export async function untilQuiet({ cluster }: Rig): Promise<number> {
  let latest = { writes: NaN, atMs: 0 };
  const steady = async (): Promise<boolean> => {
    const writes = await apiWrites(cluster);
    if (writes !== latest.writes) latest = { writes, atMs: performance.now() };
    return performance.now() - latest.atMs >= 3000;
  };
  await eventually(steady, { intervalMs: 1000, timeoutMs: 900_000 });
  return latest.atMs;
}

export async function openFleet({ cluster, redis }: Rig): Promise<Fleet> {
  const namespace = await cluster.newNamespace('bench');
  const key = (name: string): string => `${namespace.name}:${name}`;
  const waiting = new Map<string, { replicas: number; resolve(atMs: number): void }>();
  const watch = await namespace.watch<KubeObject<{ replicas: number }>>('Deployment', ({ metadata, spec }) => {
    const waiter = waiting.get(metadata.name);
    if (waiter?.replicas === spec.replicas) waiter.resolve(performance.now());
  });
  let size = 0;

  async function create(name: string, { load = 0, replicas = load, signal }: Additions): Promise<void> {
    if (load > 0) await redis.client.rpush(key(name), ...Array<string>(load).fill('message'));
    await namespace.create(deployment(name, replicas));
    if (signal === null) return;
    const source = signal?.(name) ?? { redis: { address: redis.address, key: key(name) } };
    const signals = [{ name: 'queue', perReplica: 1, ...source }];
    await namespace.create(autoscaler(name, { signals, cooldown: '0s', scaleDown: { window: '0s' } }));
  }

  return {
    namespace,
    key,
    async add(count, additions = {}) {
      const names = Array.from({ length: count }, () => `w${size++}`);
      await mapLimited(names, 8, (name) => create(name, additions));
      return names;
    },
    seen: (name, replicas) =>
      new Promise<number>((resolve, reject) => {
        waiting.set(name, { replicas, resolve });
        const timer = setTimeout(reject, 900_000, new Error(`${name} never reached ${replicas} replicas`));
        timer.unref();
      }).finally(() => waiting.delete(name)),
    writeScale(name, replicas) {
      const body = { apiVersion: 'autoscaling/v1', kind: 'Scale', metadata: { name }, spec: { replicas } };
      return cluster.request('PUT', `/apis/apps/v1/namespaces/${namespace.name}/deployments/${name}/scale`, { body });
    },
    stop: () => watch.stop(),
  };
}

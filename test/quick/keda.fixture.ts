// A namespace with a stand-in for KEDA beside Tideline, for the specs of the hand-over.
import { createKube } from '@tideline/kube';
import { silentTelemetry } from '@tideline/telemetry';
import type { ApiRequestInfo } from '@tideline/testing';
import { expect, onTestFinished } from 'vitest';
import { scaledObject, startOperator, type OperatorOptions } from '../keda/index.ts';
import { deployment, startSimulation, type Simulation, type Tenant } from './index.ts';

export const SECOND = 1000;
export const MINUTE = 60_000;
export const PAUSED = 'autoscaling.keda.sh/paused';
export const RESTORE = 'tideline.dev/restore-replicas';
// Demand is the number of pods of the Deployment `load`.
export const LOAD = { type: 'kubernetes-workload', metadata: { podSelector: 'app=load', value: '1' } };
export const UNKNOWN = { type: 'liiklus', metadata: {} };
export const UNREADABLE = { type: 'cpu', metricType: 'Utilization', metadata: { value: '50' } };
export const RESTORING = { advanced: { restoreToOriginalReplicaCount: true } };

export const isMetadataWrite = (call: ApiRequestInfo): boolean =>
  call.client === 'actuator' && call.resource === 'scaledobjects' && call.verb === 'patch' && !call.subresource;

interface Keda {
  stop: () => Promise<void>;
}

interface World {
  sim: Simulation;
  shop: Tenant;
  /** Each count that `mailer` has had. */
  counts: number[];
  startKeda: (options?: Partial<OperatorOptions>) => Keda;
  annotationsOf: (kind?: string) => Record<string, string>;
  load: (replicas: number) => unknown;
  label: (value: string | null, kind?: string, name?: string) => unknown;
  annotate: (annotations: object, kind?: string) => unknown;
  untilReplicas: (count: number) => Promise<number>;
  /** Who last set the count. */
  writer: () => string | undefined;
  hpas: () => number;
  hpaDeletions: () => number;
  jobs: () => string[];
  events: () => string;
  ready: () => unknown;
}

export async function start(mode: 'beside' | 'manage', { lease = 'operator.keda.sh' } = {}): Promise<World> {
  const keda = { mode, lease, graceMs: MINUTE };
  const sim = await startSimulation({
    kedaCrds: true,
    observer: { keda: { ...keda, clusterAuthNamespace: undefined, serviceAccounts: [] } },
    actuator: { keda },
  });
  sim.cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } });
  const shop = sim.tenant('shop');
  shop.apply(deployment('load', 0));
  shop.apply(deployment('mailer', 0));
  const annotationsOf: World['annotationsOf'] = (kind = 'ScaledObject') =>
    shop.list(kind)[0]!.metadata.annotations ?? {};
  const counts: number[] = [];
  sim.cluster.onChange((now) => {
    const replicas = now?.kind === 'Deployment' && now.metadata.name === 'mailer' ? now.spec.replicas : undefined;
    if (typeof replicas === 'number' && replicas !== counts.at(-1)) counts.push(replicas);
  });

  function startKeda(options: Partial<OperatorOptions> = {}): Keda {
    const clock = sim.clock.fork();
    const kube = createKube(sim.cluster.connect('keda'), 'keda', { clock, telemetry: silentTelemetry() });
    const operator = startOperator({ kube, clock, intervalMs: 2000, demand: () => shop.replicas('load'), ...options });
    onTestFinished(() => clock.kill());
    return { stop: () => sim.settle(operator.stop()) };
  }

  return {
    sim,
    shop,
    counts,
    startKeda,
    annotationsOf,
    load: (replicas: number) => shop.patch('Deployment', 'load', { spec: { replicas } }),
    label: (value: string | null, kind = 'Namespace', name = 'shop') =>
      shop.patch(kind, name, { metadata: { labels: { 'tideline.dev/manage': value } } }),
    annotate: (annotations: object, kind = 'ScaledObject') =>
      shop.patch(kind, shop.list(kind)[0]!.metadata.name, { metadata: { annotations } }),
    untilReplicas: (count: number) => sim.until(() => expect(shop.replicas('mailer')).toBe(count), 20 * SECOND),
    writer: () => sim.cluster.writes({ subresource: 'scale' }).at(-1)?.client,
    hpas: () => shop.list('HorizontalPodAutoscaler').length,
    hpaDeletions: () =>
      sim.cluster.writes({ client: 'actuator', verb: 'delete', resource: 'horizontalpodautoscalers' }).length,
    jobs: () => shop.list('Job').map(({ metadata }) => metadata.uid),
    events: () =>
      shop
        .list<{ reason: string; message: string }>('v1/Event')
        .map(({ reason, message }) => `${reason}: ${message}`)
        .join('\n'),
    ready: () =>
      shop.get('ScaledObject', 'mailer').status.conditions.find(({ type }: { type: string }) => type === 'Ready'),
  };
}

/** A ScaledObject that KEDA has scaled to 3, and Tideline has then taken by its namespace's label. */
export async function moved(mode: 'beside' | 'manage' = 'beside', spec: object = {}): Promise<World & { keda: Keda }> {
  const world = await start(mode);
  const keda = world.startKeda();
  world.shop.apply(scaledObject({ triggers: [LOAD], ...spec }));
  world.load(3);
  await world.untilReplicas(3);
  world.label('true');
  await world.sim.until(() => world.hpas() === 0, 20 * SECOND);
  world.load(5);
  await world.untilReplicas(5);
  expect(world.writer()).toBe('actuator');
  return { ...world, keda };
}

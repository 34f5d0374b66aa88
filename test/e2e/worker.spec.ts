import type { Worker, WorkerSpec } from '@tideline/kinds/worker';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { consistently, eventually, startCluster, startKubelet, startRedis, startTideline } from '../stack/index.ts';
import type { Cluster, Kubelet, KubeObject, Namespace, RedisServer, Tideline } from '../stack/index.ts';
import { startWebServer } from '../servers/index.ts';
import { conditionsOf, eventsOf, podTemplate, sidecarPods, untilStatus, worker } from '../workers/index.ts';

type StatefulSet = KubeObject<{ replicas: number; template: WorkerSpec['template']; podManagementPolicy: string }>;

let cluster: Cluster;
let redis: RedisServer;
let kubelet: Kubelet;
let tideline: Tideline;

const start = (image: string): Promise<Tideline> =>
  startTideline({ cluster, args: ['--sidecar-image', image, '--identity', 'observer'] });

beforeAll(async () => {
  const controllerManager = { controllers: ['namespace'] };
  [cluster, redis] = await Promise.all([
    startCluster({ controllerManager, scheduler: true, audit: true }),
    startRedis(),
  ]);
  [kubelet, tideline] = await Promise.all([startKubelet(cluster, sidecarPods('peek')), start('tideline:1')]);
});

afterAll(async () => {
  await Promise.all([tideline.stop(), kubelet.stop(), redis.stop()]);
  await cluster.stop();
});

async function running(spec: Partial<WorkerSpec> = {}): Promise<Namespace> {
  const ns = await cluster.newNamespace();
  await ns.apply(worker(spec));
  await untilStatus(ns, { phase: 'Running', reason: 'PodsReady' });
  return ns;
}

const statefulSet = (ns: Namespace): Promise<StatefulSet> => ns.get('StatefulSet', 'w');
const mainOf = async (ns: Namespace): Promise<unknown> => (await statefulSet(ns)).spec.template.spec.containers[0];
const podUids = async (ns: Namespace): Promise<unknown[]> => (await ns.list('Pod')).map(({ metadata }) => metadata.uid);
const gone = (ns: Namespace, kind: string, name = 'w'): Promise<boolean> =>
  eventually(async () => !(await ns.find(kind, name)));

describe.concurrent('children', () => {
  it('are created, owned and shown, scale without a restart, and go with the Worker', async () => {
    const ns = await running({ replicas: 2, template: podTemplate({ ports: [{ containerPort: 8080 }] }) });
    expect(conditionsOf(await ns.get('Worker', 'w'))).toEqual({
      Ready: 'True/PodsReady',
      StatefulSetReady: 'True/None',
      ServiceReady: 'True/None',
    });
    expect(await ns.get('Service', 'w')).toMatchObject({
      metadata: { ownerReferences: [{ kind: 'Worker', name: 'w', controller: true }] },
      spec: { clusterIP: 'None', selector: { 'tideline.dev/worker': 'w' }, ports: [{ port: 8080 }] },
    });
    const table = await ns.kubectl(['get', 'workers', '-o', 'wide']);
    expect(table).toMatch(
      /NAME +PHASE +REASON +DESIRED +CURRENT +MESSAGE.*\nw +Running +PodsReady +2 +2 +2 of 2 pods are ready/,
    );

    const before = await podUids(ns);
    await ns.kubectl(['scale', 'worker/w', '--replicas=3']);
    await untilStatus(ns, { reason: 'PodsReady', replicas: 3, readyReplicas: 3 });
    expect((await podUids(ns)).slice(0, 2)).toEqual(before);
    expect((await ns.get('Worker', 'w/scale')).status).toEqual({ replicas: 3, selector: 'tideline.dev/worker=w' });
    expect((await eventsOf(ns)).filter((event) => event.startsWith('Warning'))).toEqual([]);

    await ns.delete('Worker', 'w');
    await Promise.all([gone(ns, 'StatefulSet'), gone(ns, 'Service')]);
  });

  it('follow the spec, and are repaired when they drift or vanish', async () => {
    const ports = [{ name: 'web', containerPort: 80 }];
    const ns = await running({ template: podTemplate({ ports, env: [{ name: 'A', value: '1' }] }) });
    await ns.apply(worker({ template: podTemplate({ ports }) }));
    await eventually(async () => expect(await mainOf(ns)).not.toHaveProperty('env'));

    await ns.kubectl(['set', 'image', 'statefulset/w', 'main=other:1']);
    await eventually(async () => expect(await mainOf(ns)).toMatchObject({ image: 'app:1' }));
    await ns.patch('StatefulSet', 'w', { metadata: { labels: null }, spec: { replicas: 4 } });
    await eventually(async () =>
      expect(await statefulSet(ns)).toMatchObject({
        metadata: { labels: { 'tideline.dev/worker': 'w' } },
        spec: { replicas: 1 },
      }),
    );
    await ns.patch('Service', 'w', { spec: { ports: [{ name: 'web', port: 81 }] } });
    await eventually(async () =>
      expect(await ns.get('Service', 'w')).toMatchObject({ spec: { ports: [{ port: 80 }] } }),
    );
    await ns.delete('Service', 'w');
    await eventually(() => ns.get('Service', 'w'));
  });

  it('settle when the API server rewrites a field', async () => {
    const ns = await running({
      template: podTemplate({}, { serviceAccount: 'ignored', serviceAccountName: 'default' }),
    });
    const writes = (): number => cluster.writes({ namespace: ns.name, resource: 'statefulsets' }).length;
    const before = writes();
    await consistently(() => writes() === before, 1000);
  });

  it('never touch an object of the same name that is not theirs', async () => {
    const ns = await cluster.newNamespace();
    const foreign = await ns.create({
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'w' },
      spec: { ports: [{ port: 1 }] },
    });
    await ns.apply(worker());
    await untilStatus(ns, { phase: 'Failed', reason: 'NameTaken', readyReplicas: 1 });
    expect((await ns.get('Service', 'w')).metadata).toEqual(foreign.metadata);
    // The precondition that guards the moment between the actuator's read and its write.
    const late = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'w', resourceVersion: '1' } };
    await expect(ns.apply(late)).rejects.toMatchObject({ status: 409 });

    await ns.delete('Service', 'w');
    await untilStatus(ns, { phase: 'Running', reason: 'PodsReady' });
  });

  it('keep an immutable field, say so, and apply the rest', async () => {
    const ns = await running();
    await ns.apply(worker({ podManagementPolicy: 'OrderedReady', template: podTemplate({ image: 'app:2' }) }));
    const { status } = await untilStatus(ns, { reason: 'ImmutableField' });
    expect(status?.message).toContain('keeps its live podManagementPolicy');
    expect((await statefulSet(ns)).spec.podManagementPolicy).toBe('Parallel');
    expect(await mainOf(ns)).toMatchObject({ image: 'app:2' });
  });

  it('go on scaling while a new template is rejected', async () => {
    const ns = await running();
    await ns.apply(worker({ replicas: 2, template: podTemplate({ imagee: 'typo' }) }));
    const { status } = await untilStatus(ns, { phase: 'Failed', reason: 'InvalidSpec', readyReplicas: 2 });
    expect(status?.message).toContain('imagee');
  });

  it('include an Autoscaler that follows the sources from zero, or an HPA in its place', async () => {
    const ns = await cluster.newNamespace();
    const sources = [{ name: 'jobs', redis: { address: redis.address, key: ns.name } }];
    const autoscale = { maxReplicas: 5, perReplica: 2, cooldown: '0s', scaleDown: { window: '0s' } };
    await ns.create(worker({ sources, autoscale }));
    await untilStatus(ns, { phase: 'Idle', replicas: 0 });
    for (let n = 0; n < 5; n++) await redis.client.xadd(ns.name, '*', 'body', 'x');
    await untilStatus(ns, { reason: 'PodsReady', replicas: 3 });

    await ns.patch('Worker', 'w', { spec: { autoscale: null, hpa: { maxReplicas: 4 } } });
    await gone(ns, 'Autoscaler');
    const hpa = await eventually(() => ns.get('autoscaling/v2/HorizontalPodAutoscaler', 'w'));
    expect(hpa.spec).toMatchObject({ maxReplicas: 4, scaleTargetRef: { kind: 'Worker', name: 'w' } });
    await ns.patch('Worker', 'w', { spec: { hpa: null } });
    await gone(ns, 'autoscaling/v2/HorizontalPodAutoscaler');
    await eventually(async () => expect(Object.keys(conditionsOf(await ns.get('Worker', 'w')))).toHaveLength(3));
  });

  it("include an Autoscaler that peeks, and then scales by the sidecars' counts", async ({ onTestFinished }) => {
    const ns = await cluster.newNamespace('peek');
    const gate = Promise.withResolvers<{ status: number }>();
    const main = await startWebServer(({ method }) => (method === 'POST' ? gate.promise : { status: 204 }));
    onTestFinished(() => main.stop());
    for (let n = 0; n < 6; n++) await redis.client.xadd(ns.name, '*', 'body', 'x');
    const sources = [{ name: 'jobs', redis: { address: redis.address, key: ns.name } }];
    const autoscale = { maxReplicas: 5, perReplica: 3, peekAfter: '2s', cooldown: '0s', scaleDown: { window: '0s' } };
    // This main is shared and never ends, so a sidecar that has drained would wait out the grace period.
    const template = podTemplate({}, { terminationGracePeriodSeconds: 1 });
    await ns.create(
      worker({ replicas: 0, template, sources, autoscale, sidecar: { mainPort: main.port, timeout: '5m' } }),
    );
    await untilStatus(ns, { replicas: 2 });
    gate.resolve({ status: 204 });
    await eventually(async () => (await statefulSet(ns)).spec.replicas === 0);
    expect(await redis.client.xpending(ns.name, 'w')).toEqual([0, null, null, null]);
  });

  it('include a VerticalPodAutoscaler once the cluster has that kind', async () => {
    const ns = await cluster.newNamespace();
    await ns.apply(worker({ vpa: { updatePolicy: { updateMode: 'Off' } } }));
    const waiting = await untilStatus(ns, { phase: 'Running', reason: 'NotInstalled', readyReplicas: 1 });
    expect(conditionsOf(waiting)).toMatchObject({
      Ready: 'True/NotInstalled',
      VerticalPodAutoscalerReady: 'False/Wait',
    });

    await cluster.apply(`
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: verticalpodautoscalers.autoscaling.k8s.io
        annotations: { api-approved.kubernetes.io: unapproved }
      spec:
        group: autoscaling.k8s.io
        scope: Namespaced
        names: { kind: VerticalPodAutoscaler, plural: verticalpodautoscalers }
        versions:
          - { name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } } }`);
    await untilStatus(ns, { reason: 'PodsReady' });
    const kind = 'autoscaling.k8s.io/v1/VerticalPodAutoscaler';
    expect((await ns.get(kind, 'w')).spec).toMatchObject({
      targetRef: { kind: 'Worker' },
      updatePolicy: { updateMode: 'Off' },
    });
    await ns.apply(worker());
    await gone(ns, kind);
  });

  it.each<[object, string]>([
    [{ template: podTemplate({}, { restartPolicy: 'Never' }) }, 'use a JobScaler'],
    [{ autoscale: { maxReplicas: 1, signals: [] }, hpa: { maxReplicas: 1 } }, 'at most one of autoscale, hpa'],
    [{ autoscale: { maxReplicas: 1 } }, 'needs something to follow'],
    [{ autoscale: { maxReplicas: 1 }, sources: [{ name: 'a', http: {} }] }, 'needs a running pod'],
    [{ sinks: [{ name: 'a', log: {} }] }, 'only with sources'],
    [{ sources: [{ name: 'a' }] }, 'exactly one of redis'],
    [{ sources: [{ name: 'a', http: {} }], sidecar: { mainContainer: 'absent' } }, 'must name a container'],
    [
      {
        sources: [{ name: 'a', http: {} }],
        template: podTemplate({ lifecycle: { preStop: { sleep: { seconds: 1 } } } }),
      },
      'preStop',
    ],
  ])('are refused at once for mistake %#', async (spec, message) => {
    await expect(cluster.create(worker(spec))).rejects.toThrow(message);
  });
});

const jobTemplate = {
  spec: {
    ttlSecondsAfterFinished: 0,
    template: { ...podTemplate(), metadata: { labels: { 'tideline.dev/worker': 'w' } } },
  },
};
const withCleanup = (more: object = {}): Promise<Namespace> => running({ cleanup: { jobTemplate, ...more } });

/** Waits for the pod of a clean-up attempt. */
const cleanupPod = (ns: Namespace, attempt = 1): Promise<KubeObject> =>
  eventually(async () => {
    const pods = await ns.list('Pod', 'tideline.dev/cleanup-of=w');
    return pods.find(({ metadata }) => metadata.labels?.['job-name']?.endsWith(`-${attempt}`)) ?? false;
  }) as Promise<KubeObject>;

async function deleted(more?: object, options?: object): Promise<Namespace> {
  const ns = await withCleanup(more);
  await ns.delete('Worker', 'w', options);
  return ns;
}

describe.concurrent('clean-up', () => {
  it('starts only after the pods have stopped, outside the selector, and its success releases the Worker', async () => {
    const ns = await withCleanup();
    await ns.patch('Pod', 'w-0', { metadata: { finalizers: ['example.com/draining'] } });
    await ns.delete('Worker', 'w');
    await untilStatus(ns, { phase: 'Terminating', reason: 'Stopping' });
    await consistently(async () => (await ns.list('Job')).length === 0, 1000);

    await ns.patch('Pod', 'w-0', { metadata: { finalizers: null } });
    const pod = await cleanupPod(ns);
    expect(await ns.list('Pod', 'tideline.dev/worker=w')).toEqual([]);
    await untilStatus(ns, { reason: 'CleaningUp' });
    await kubelet.finishPod(pod);
    await gone(ns, 'Worker');
    await eventually(async () => expect(await ns.list('Job')).toEqual([]));
    await eventually(async () => expect(await eventsOf(ns)).toContain('Normal/CleanedUp'));
  });

  it('shows a failure and tries again, also after a foreground deletion', async () => {
    const ns = await deleted({}, { propagationPolicy: 'Foreground' });
    await kubelet.finishPod(await cleanupPod(ns), 1);
    await kubelet.finishPod(await cleanupPod(ns, 2));
    await gone(ns, 'Worker');
    expect(await eventsOf(ns)).toContain('Warning/CleanupFailed');
  });

  it('gives up at the timeout, with a warning', async () => {
    const ns = await deleted({ timeout: '2s' });
    await gone(ns, 'Worker');
    await eventually(async () => expect(await eventsOf(ns)).toContain('Warning/CleanupTimedOut'));
  });

  it.each<[string, (ns: Namespace) => Promise<unknown>]>([
    ['the annotation', (ns) => ns.kubectl(['annotate', 'worker/w', 'tideline.dev/skip-cleanup=true'])],
    ['removing spec.cleanup', (ns) => ns.patch('Worker', 'w', { spec: { cleanup: null } })],
    ['deleting the namespace', (ns) => cluster.delete('Namespace', ns.name)],
  ])('can hold the Worker past the timeout, until %s', async (_way, release) => {
    const ns = await deleted({ timeout: '1s', onTimeout: 'Hold' });
    await cleanupPod(ns);
    await untilStatus(ns, { phase: 'Terminating', reason: 'CleanupTimedOut' });
    await release(ns);
    await gone(ns, 'Worker');
  });

  it('never holds up the deletion of a namespace, even with a Job that cannot be created', async () => {
    const ns = await deleted({ jobTemplate: { spec: { parallelism: 'many' } }, onTimeout: 'Hold' });
    await untilStatus(ns, { reason: 'CleanupFailed' });
    await ns.apply(worker({ cleanup: { jobTemplate } }, 'second'));
    await untilStatus(ns, { reason: 'PodsReady' }, 'second');
    await cluster.delete('Namespace', ns.name);
    await Promise.all([gone(ns, 'Worker'), gone(ns, 'Worker', 'second')]);
  });

  it('is left out when the pods are orphaned, and its finalizer goes with spec.cleanup', async () => {
    const ns = await withCleanup();
    const finalizers = async (): Promise<unknown> => (await ns.get<Worker>('Worker', 'w')).metadata.finalizers;
    await ns.apply(worker());
    await eventually(async () => expect(await finalizers()).toBeUndefined());
    await ns.apply(worker({ cleanup: { jobTemplate } }));
    await eventually(async () => expect(await finalizers()).toEqual(['tideline.dev/cleanup']));

    await ns.delete('Worker', 'w', { propagationPolicy: 'Orphan' });
    await gone(ns, 'Worker');
    expect([(await statefulSet(ns)).spec.replicas, await ns.list('Job')]).toEqual([1, []]);
  });
});

it('is unmoved by a restart and an upgrade: no write, no restarted pod, no second clean-up Job', async () => {
  // Values that the API server rewrites or drops, which must not pass for drift.
  const resources = { requests: { cpu: 0.5, memory: '1024Mi' } };
  const template = podTemplate(
    { resources, env: [{ name: 'EMPTY', value: '' }] },
    { hostNetwork: false, tolerations: [] },
  );
  const volumeClaimTemplates = [
    {
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1024Mi' } } },
    },
  ];
  const sources = [{ name: 'in', redis: { address: redis.address, key: 'steady' } }];
  const [steady, cleaning, changing] = await Promise.all([running({ template, sources }), deleted(), running()]);
  await steady.apply(worker({ replicas: 0, volumeClaimTemplates }, 'idle'));
  await untilStatus(steady, { reason: 'ScaledToZero' }, 'idle');
  const pod = await cleanupPod(cleaning);
  const { status } = await untilStatus(cleaning, { reason: 'CleaningUp' });

  await tideline.kill();
  await changing.delete('Service', 'w');
  await changing.patch('Worker', 'w/scale', { spec: { replicas: 2 } });
  const writes = cluster.writes({ namespace: steady.name }).length;
  tideline = await start('tideline:2');
  await untilStatus(changing, { reason: 'PodsReady', replicas: 2 });
  await changing.get('Service', 'w');
  await consistently(() => cluster.writes({ namespace: steady.name }).length === writes, 1500);

  await untilStatus(cleaning, { cleanupStartTime: status?.cleanupStartTime });
  expect(await cleaning.list('Job')).toHaveLength(1);
  await kubelet.finishPod(pod);
  await gone(cleaning, 'Worker');

  const sidecarImage = async (): Promise<unknown> =>
    (await statefulSet(steady)).spec.template.spec.containers[1]?.image;
  await steady.patch('Worker', 'w/scale', { spec: { replicas: 2 } });
  await untilStatus(steady, { reason: 'PodsReady', replicas: 2 });
  expect(await sidecarImage()).toBe('tideline:1');
  await steady.patch('Worker', 'w', { spec: { sidecar: { concurrency: 3 } } });
  await eventually(async () => expect(await sidecarImage()).toBe('tideline:2'));
});

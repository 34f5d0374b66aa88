import { afterAll, describe, expect, it } from 'vitest';
import { startWebServer } from '../servers/index.ts';
import { consistently, eventually, type Namespace } from '../stack/index.ts';
import {
  conditionsOf,
  eventsOf,
  gone,
  podTemplate,
  startWorkerStack,
  statefulSet,
  untilStatus,
  worker,
} from '../workers/index.ts';

const { cluster, redis, running, stop } = await startWorkerStack();
afterAll(stop);

const mainOf = async (ns: Namespace): Promise<unknown> => (await statefulSet(ns)).spec.template.spec.containers[0];
const podUids = async (ns: Namespace): Promise<unknown[]> => (await ns.list('Pod')).map(({ metadata }) => metadata.uid);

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

// What a NodeScaler buys, and from which pool, on the real scheduler, controllers and admission.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startNodeStack, type NodeStack } from '../node-provider/index.ts';
import { consistently, deployment, eventually, type KubeObject } from '../stack/index.ts';
import { condition, poolsOn, requesting } from './node-pools.fixture.ts';

let stack: NodeStack;
const { statusOf, reaches, newPool } = poolsOn(() => stack);
const naming = (reason: RegExp) => ({ unfit: [{ reason: expect.stringMatching(reason) as unknown }] });

beforeAll(async () => {
  stack = await startNodeStack({ controllers: ['resourcequota'] });
});
afterAll(() => stack.stop());

describe.concurrent('demand that does not come to run', () => {
  test('80 replicas under a quota of 2 pods buy one node, and more when the quota is raised', async () => {
    const { home, scale, running, calls } = await newPool('quota');
    const quota = (pods: number) => ({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'team' },
      spec: { hard: { pods } },
    });
    await home.apply(quota(2));
    await eventually(async () => expect((await home.get('ResourceQuota', 'team')).status.used).toBeDefined());
    await scale(80);
    await running(2);
    await reaches('quota', { nodes: 1, unfit: [{ pods: [`Deployment ${home.name}/web`], count: 78 }] });
    expect(calls('increase').map(({ count }) => count)).toEqual([1]);
    await home.apply(quota(80));
    await scale(20);
    await running(20);
    await reaches('quota', { nodes: 3 });
  });

  test.each(['Deployment', 'StatefulSet'])('a %s whose pods admission refuses keeps no node', async (kind) => {
    const name = `refused-${kind.toLowerCase()}`;
    const { home, onPool } = await newPool(name);
    await home.apply({ ...deployment('web', 80, { ...onPool, priorityClassName: 'none' }), kind });
    await reaches(name, { nodes: 0, ...naming(/cannot be created: .*no PriorityClass/) });
  });

  test('a paused Deployment gives its nodes back', async () => {
    const { home, onPool, calls } = await newPool('paused');
    const web = deployment('web', 24, onPool) as KubeObject;
    await home.apply({ ...web, spec: { ...web.spec, paused: true } });
    await reaches('paused', { readyNodes: 3 });
    await reaches('paused', { nodes: 0, ...naming(/made no pod/) });
    await consistently(() => expect(calls('increase')).toHaveLength(1), 3000);
  });

  test('pods that the scheduler always refuses give theirs back, and others still get one', async () => {
    const { scale, running, calls } = await newPool('lonely');
    const term = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'absent' } } };
    await scale(24, { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } });
    await reaches('lonely', { readyNodes: 3 });
    await reaches('lonely', { nodes: 0, ...naming(/refused it even on an empty node/) });
    const bought = calls('increase').length;
    await consistently(() => expect(calls('increase')).toHaveLength(bought), 3000);
    await scale(1, {}, 'other');
    await running(1);
  });
});

describe.concurrent('several pools', () => {
  const sized = (cpu: string, more: object = {}) => ({
    node: { allocatable: { cpu } },
    podsPerNode: 100,
    hold: '1h',
    ...more,
  });

  test('the cheapest is filled first, and the next takes the rest', async () => {
    const dear = await newPool('dear', sized('4', { price: 3 }), { tenant: 'priced', bootMs: 500 });
    const thrifty = await newPool('thrifty', sized('4', { price: 1, maxNodes: 2 }), { tenant: 'priced', bootMs: 500 });
    await dear.scale(12, requesting('1'));
    await dear.running(12);
    expect([thrifty.group.machines.size, dear.group.machines.size]).toEqual([2, 1]);
    await eventually(async () =>
      expect((await dear.events()).map(({ message }) => message).join()).toContain('as thrifty is full'),
    );
  });

  test.each([
    ['refusing', {}, 'BackingOff'],
    ['halted', { pause: {} }, 'Sizing'],
  ])('demand passes a pool that is %s', async (name, spec, reason) => {
    const first = await newPool(name, sized('4', { priority: 1, backoff: { initial: '5m' }, ...spec }), {
      tenant: name,
    });
    first.group.refusal = 'out of stock';
    const second = await newPool(`${name}-next`, sized('4'), { tenant: name });
    await first.scale(8, requesting('1'));
    await first.running(8);
    expect([first.group.machines.size, second.group.machines.size]).toEqual([0, 2]);
    await reaches(name, condition('Ready', { reason }));
  });

  test('headroom is kept with no demand, and refilled when it is used', async () => {
    const { scale, running } = await newPool('roomy', sized('4', { headroom: { pods: 2, requests: { cpu: 1 } } }));
    await reaches('roomy', { readyNodes: 1, demand: 0 });
    await scale(3, requesting('1'));
    await running(3);
    await reaches('roomy', { readyNodes: 2 });
    expect((await statusOf('roomy')).nodes).toBe(2);
  });
});

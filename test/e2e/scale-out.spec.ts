import { DeciderService } from '@tideline/contracts/decider';
import { ObserverService } from '@tideline/contracts/observer';
import { createClient, implement, startServer, type Client, type RpcServer } from '@tideline/rpc';
import { silentTelemetry } from '@tideline/telemetry';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { createWorkload, type Workload } from '../autoscalers/index.ts';
import { consistently, eventually, startCluster, startRedis, startService } from '../stack/index.ts';
import type { Cluster, Namespace, RedisServer, Service } from '../stack/index.ts';

const EAGER = { cooldown: '0s', scaleDown: { window: '0s' } };

let cluster: Cluster;
let redis: RedisServer;
let services: Service[];
let observers: Record<string, Service>;
let clients: Record<string, Client<typeof ObserverService>>;
let namespace: Namespace;
let fleet: Workload[];

/** A decider of the operator's, which says whatever `answer` does. */
let custom: RpcServer;
let answer: (replicas: number) => Promise<number> | number = (replicas) => replicas;

beforeAll(async () => {
  [cluster, redis] = await Promise.all([startCluster({ audit: true }), startRedis()]);
  const handlers = implement(DeciderService, {
    decide: async ({ questions }) => ({
      answers: await Promise.all(
        questions.map(async ({ kind }) => {
          const current = kind.case === 'replicas' ? kind.value.observation!.replicas : 0;
          return { kind: { case: 'replicas' as const, value: { replicas: await answer(current) } } };
        }),
      ),
    }),
  });
  custom = await startServer({ host: '127.0.0.1', port: 0, telemetry: silentTelemetry(), services: [handlers] });
  const [decider, actuator] = await Promise.all([startService('decider'), startService('actuator', { cluster })]);
  const args = [
    '--decider',
    decider.address,
    '--actuator',
    actuator.address,
    '--register-decider',
    `custom=${custom.address}`,
  ];
  const [a, b] = await Promise.all(
    ['a', 'b'].map((identity) => startService('observer', { cluster, args: [...args, '--identity', identity] })),
  );
  observers = { a: a!, b: b! };
  services = [a!, b!, decider, actuator];
  clients = {
    a: createClient(ObserverService, { address: a!.address }),
    b: createClient(ObserverService, { address: b!.address }),
  };

  namespace = await cluster.newNamespace();
  fleet = await Promise.all(
    Array.from({ length: 24 }, (_, index) =>
      createWorkload(namespace, redis, { name: `w${index + 10}`, backlog: 5, spec: EAGER }),
    ),
  );
  await Promise.all(fleet.map((workload) => workload.untilReplicas(1)));
});

afterAll(async () => {
  for (const client of Object.values(clients)) client.close();
  await Promise.all(services.map((service) => service.kill()));
  await Promise.all([custom.shutdown(), cluster.stop(), redis.stop()]);
});

function owners(via: string, expected: string[]) {
  return eventually(async () => {
    const { policies } = await clients[via]!.listPolicies({ namespace: namespace.name });
    expect(policies).toHaveLength(fleet.length);
    expect([...new Set(policies.map(({ observer }) => observer))].sort()).toEqual(expected);
    return policies.map(({ observer }) => observer);
  });
}

async function scaleFleet(count: number) {
  await Promise.all(fleet.map((workload) => workload.setBacklog(5 * count)));
  await Promise.all(fleet.map((workload) => workload.untilReplicas(count)));
}

describe('either of two observers', () => {
  it('lists every policy once, in order, over several pages', async () => {
    await owners('a', ['a', 'b']);
    const names: string[] = [];
    let pageToken = '';
    do {
      const page = await clients.b!.listPolicies({ namespace: namespace.name, pageSize: 5, pageToken });
      names.push(...page.policies.map(({ policy }) => policy!.name));
      pageToken = page.nextPageToken;
    } while (pageToken);
    expect(names).toEqual(fleet.map(({ name }) => name));
  });

  it("explains and streams the other's decisions", async () => {
    const theirs = fleet[(await owners('a', ['a', 'b'])).indexOf('b')]!;
    const stop = new AbortController();
    const seen: (number | undefined)[] = [];
    const streaming = (async () => {
      const request = { namespace: namespace.name, name: theirs.name };
      for await (const { policy } of clients.a!.watchDecisions(request, { signal: stop.signal }))
        seen.push(policy?.latest?.to);
    })().catch(() => undefined);
    let count = 1;
    // The stream starts from now, so decisions are made until it is open.
    await eventually(async () => {
      await theirs.setBacklog(5 * ++count);
      await theirs.untilReplicas(count);
      return seen.length > 0;
    });
    stop.abort();
    await streaming;
    expect(seen[0]).toBeGreaterThan(1);

    await eventually(async () => {
      const { policy, history } = await clients.a!.getPolicy({ namespace: namespace.name, name: theirs.name });
      expect(policy).toMatchObject({
        observer: 'b',
        capacity: { current: count },
        signals: [{ reading: { value: 5 * count } }],
      });
      expect(history.find(({ acted }) => acted)).toMatchObject({ from: count - 1, to: count });
    });
    await expect(clients.a!.getPolicy({ namespace: namespace.name, name: 'absent' })).rejects.toMatchObject({
      code: 'NotFound',
    });
  });

  it('takes a pushed value for any policy', async () => {
    const home = await cluster.newNamespace();
    const signal = { redis: undefined, push: { name: 'load' } };
    const pushed = await Promise.all(
      Array.from({ length: 8 }, (_, index) => createWorkload(home, redis, { name: `p${index}`, signal })),
    );
    const { outcomes } = await clients.a!.pushValues({
      values: [
        { namespace: home.name, name: 'load', value: 20 },
        { namespace: home.name, name: 'load', value: NaN },
      ],
    });
    expect(outcomes.map(({ failure }) => failure?.message)).toEqual([
      undefined,
      expect.stringContaining('values[1].value'),
    ]);
    await Promise.all(pushed.map((workload) => workload.untilReplicas(4)));
  });

  it('reads a source on request', async () => {
    await redis.client.rpush('asked', 'a', 'b');
    const read = (source: object) =>
      clients.a!.readSource({ namespace: namespace.name, sourceJson: JSON.stringify(source) });
    expect((await read({ redis: { address: redis.address, key: 'asked' } })).reading?.value).toBe(2);
    await expect(read({ redis: { address: redis.address } })).rejects.toMatchObject({
      code: 'InvalidArgument',
      message: expect.stringContaining('sourceJson.redis.key'),
    });
  });
});

describe('a decider that a policy picks', () => {
  it('decides, but cannot move the workload by failing or by answering nonsense', async () => {
    const home = await cluster.newNamespace();
    answer = () => 7;
    const mailer = await createWorkload(home, redis, { spec: { decider: 'custom', maxReplicas: 10 } });
    await mailer.untilReplicas(7);
    await mailer.untilCondition('Ready', 'True');

    for (const [backlog, nonsense] of [
      [1, 11],
      [2, -3],
    ] as const) {
      answer = () => nonsense;
      await mailer.setBacklog(backlog);
      await eventually(async () =>
        (await mailer.untilCondition('Ready', 'False', 'InvalidDecision')).message.includes(String(nonsense)),
      );
    }
    answer = () => Promise.reject(new Error('broken'));
    await mailer.untilCondition('Ready', 'False', 'DeciderUnavailable');
    expect(await mailer.replicas()).toBe(7);

    await home.patch('Autoscaler', 'mailer', { spec: { maxReplicas: 4 } });
    await mailer.untilReplicas(4);
    await home.patch('Autoscaler', 'mailer', { spec: { decider: 'other' } });
    await mailer.untilCondition('Ready', 'False', 'DeciderNotRegistered');
    await home.delete('Autoscaler', 'mailer');
  });
});

describe('when an observer', () => {
  it('is frozen with a decision in hand, it cannot overwrite the hold of its successor', async () => {
    const home = await cluster.newNamespace();
    answer = (current) => current;
    const mailer = await createWorkload(home, redis, { replicas: 5, spec: { decider: 'custom' } });
    await mailer.untilCondition('Ready', 'True');
    const ownerVia = async (via: string) =>
      (await clients[via]!.getPolicy({ namespace: home.name, name: 'mailer' })).policy!;
    const sleeper = (await ownerVia('a')).observer;
    const successor = sleeper === 'a' ? 'b' : 'a';

    // The answer to shrink is in the sleeper's socket when it wakes.
    const frozen = Promise.withResolvers<undefined>();
    answer = () => {
      observers[sleeper]!.freeze();
      answer = (current) => current;
      frozen.resolve(undefined);
      return 1;
    };
    await mailer.setBacklog(1);
    await frozen.promise;
    await eventually(async () => {
      expect(await ownerVia(successor)).toMatchObject({ observer: successor, latest: { to: 5 } });
    });
    observers[sleeper]!.resume();
    await owners(sleeper, ['a', 'b']);
    await consistently(async () => (await mailer.replicas()) === 5, 1000);
    expect(cluster.writes({ namespace: home.name, subresource: 'scale' })).toEqual([]);
  });

  it('stops, the other takes its policies without waiting for its Lease to run out', async () => {
    const before = await owners('a', ['a', 'b']);
    await observers.b!.stop();
    expect(await cluster.namespace('default').list('Lease')).toHaveLength(1);
    await scaleFleet(3);
    await observers.b!.start();
    expect(await owners('a', ['a', 'b'])).toEqual(before);
  });

  it('is killed, the other learns of it from its host and takes its policies', async () => {
    await observers.a!.kill();
    await scaleFleet(2);
    await owners('b', ['b']);
    expect(observers.b!.log()).toContain('removed an observer whose process has ended');
  });
});

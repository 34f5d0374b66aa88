import { afterAll, beforeAll, expect, it } from 'vitest';
import { createWorkload } from '../autoscalers/index.ts';
import { runProcess, startCluster, startRedis, startTideline, toolPath } from '../stack/index.ts';
import type { Cluster, RedisServer, Tideline } from '../stack/index.ts';

let cluster: Cluster;
let redis: RedisServer;
let tideline: Tideline;

beforeAll(async () => {
  [cluster, redis] = await Promise.all([startCluster(), startRedis({ password: 'admin-password' })]);
  tideline = await startTideline({ cluster });
});
afterAll(async () => {
  await tideline.stop();
  await Promise.all([cluster.stop(), redis.stop()]);
});

it('scales on a value pushed with grpcurl', async () => {
  const namespace = await cluster.newNamespace();
  const workload = await createWorkload(namespace, redis, { signal: { redis: undefined, push: { name: 'sessions' } } });
  const values = [{ namespace: namespace.name, name: 'sessions', value: 35, lifetimeMs: 600_000 }];
  const call = [tideline.observer.address, 'tideline.v1.ObserverService/PushValues'];
  const sent = await runProcess(await toolPath('grpcurl'), ['-plaintext', '-d', JSON.stringify({ values }), ...call]);
  expect(sent).toMatchObject({ code: 0, stderr: '' });
  await workload.untilReplicas(7);
});

it("logs in with a Secret of the policy's namespace only, follows its rotation, and shows it nowhere", async () => {
  const [namespace, other] = [await cluster.newNamespace(), await cluster.newNamespace()];
  const secret = (password: string) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'redis' },
    stringData: { password },
  });
  const allow = (password: string) =>
    redis.client.call('acl', 'setuser', 'app', 'reset', 'on', `>${password}`, '~*', '&*', '+@all');
  await allow('first-password');
  await other.apply(secret('first-password'));
  const login = { username: 'app', passwordSecretRef: { name: 'redis', key: 'password' } };
  const signal = { redis: { address: redis.address, key: `${namespace.name}:mailer`, ...login } };
  const workload = await createWorkload(namespace, redis, { backlog: 10, signal });
  const status = async () => JSON.stringify(await workload.status());

  await expect.poll(status).toContain(`Secret ${namespace.name}/redis does not exist`);
  await namespace.apply(secret('first-password'));
  await workload.untilReplicas(2);

  await allow('second-password');
  await redis.client.call('client', 'kill', 'user', 'app');
  await expect.poll(status).toContain('AuthenticationFailed');
  const whileFailing = await status();
  await namespace.apply(secret('second-password'));
  await workload.setBacklog(20);
  await workload.untilReplicas(4);
  expect([whileFailing, JSON.stringify(await workload.events()), tideline.log()].join()).not.toMatch(
    /(first|second)-password/,
  );
});

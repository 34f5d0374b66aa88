import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, freePort, isListening, startRedis, startServer, tempDir, toolPath } from '@tideline/test/stack';
import { expect, it, onTestFinished } from 'vitest';
import { secret, startTestHub } from '../testing/index.ts';

async function startNode(args: string[] = []) {
  const node = await startRedis({ args });
  onTestFinished(async () => void (await node.kill()));
  return node;
}

it('follows a Sentinel failover, with one Sentinel down', async () => {
  const master = await startNode(['--repl-diskless-sync-delay', '0']);
  const replica = await startNode(['--replicaof', '127.0.0.1', String(master.port)]);
  await master.client.rpush('mail', 'a');
  await eventually(async () => (await replica.client.llen('mail')) === 1);
  const port = await freePort();
  const config = join(tempDir('sentinel'), 'sentinel.conf');
  const lines = [
    `port ${port}`,
    'bind 127.0.0.1',
    'requirepass watchword',
    `sentinel monitor main 127.0.0.1 ${master.port} 1`,
  ];
  writeFileSync(
    config,
    [...lines, 'sentinel down-after-milliseconds main 1000', 'sentinel failover-timeout main 5000'].join('\n'),
  );
  const sentinel = await startServer(await toolPath('redis-sentinel'), [config], {
    ready: async (process) => process.log().includes('+slave') && (await isListening(port)),
  });
  onTestFinished(async () => void (await sentinel.kill()));

  const sources = startTestHub({ secrets: { password: 'watchword' } });
  const address = `127.0.0.1:${await freePort()}, 127.0.0.1:${port}`;
  const spec = (name: string) => ({
    redis: { address, key: 'mail', sentinel: { master: name, passwordSecretRef: secret('password') } },
  });
  expect((await sources.read(spec('other'))).error?.reason).toBe('NotFound');
  const signal = sources.follow(spec('main'), { intervalMs: 200 });
  await signal.reaches(1);

  await master.kill();
  await eventually(() => replica.client.rpush('mail', 'b'));
  await signal.reaches(2);
});

it('finds a key in a Cluster, and stays with it while its slot moves', async () => {
  const startMember = async () => {
    const busPort = await freePort();
    const node = await startNode(['--cluster-enabled', 'yes', '--cluster-port', String(busPort)]);
    return { node, busPort, id: await node.client.cluster('MYID') };
  };
  const [from, to] = [await startMember(), await startMember()];
  await from.node.client.call('cluster', 'addslotsrange', 0, 16_383);
  await from.node.client.call('cluster', 'meet', '127.0.0.1', to.node.port, to.busPort);
  for (const { node } of [from, to]) {
    await eventually(async () => /cluster_state:ok[^]*known_nodes:2/.test(await node.client.cluster('INFO')));
  }
  const sources = startTestHub();
  const redis = { address: `127.0.0.1:${await freePort()},${to.node.address}`, key: 'mail', cluster: true };
  const signal = sources.follow({ redis });
  await signal.reaches(0);
  await from.node.client.rpush('mail', 'a', 'b');
  expect(await signal.reaches(2)).toMatchObject({ trigger: 'hint' });
  const plain = await sources.read({ redis: { address: to.node.address, key: 'mail' } });
  expect(plain.error?.message).toContain('set cluster: true');

  const slot = await from.node.client.cluster('KEYSLOT', 'mail');
  await to.node.client.cluster('SETSLOT', slot, 'IMPORTING', from.id);
  await from.node.client.cluster('SETSLOT', slot, 'MIGRATING', to.id);
  await from.node.client.call('migrate', '127.0.0.1', to.node.port, 'mail', 0, 30_000);
  expect(await sources.measure({ redis: { ...redis, address: from.node.address } })).toEqual({ value: 2 });

  for (const { node } of [to, from]) await node.client.cluster('SETSLOT', slot, 'NODE', to.id);
  await to.node.client.rpush('mail', 'c');
  await signal.reaches(3);
});

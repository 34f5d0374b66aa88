import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { autoscaler, createWorkload, type Workload } from '../autoscalers/index.ts';
import { createQueue, scaledObject } from '../keda/index.ts';
import { startWebServer } from '../servers/index.ts';
import {
  cliEntry,
  freePort,
  repoPath,
  runCli,
  runProcess,
  startCli,
  startCluster,
  startRedis,
} from '../stack/index.ts';
import { deployment, eventually, startTideline, tempDir } from '../stack/index.ts';
import type { Cluster, KubeObject, Namespace, RedisServer, Tideline } from '../stack/index.ts';

const apiVersion = 'tideline.dev/v1alpha1';

let cluster: Cluster;
let redis: RedisServer;
let tideline: Tideline;
let shop: Namespace;
let mailer: Workload;

const env = (kubeconfig = shop.kubeconfig) => ({ KUBECONFIG: kubeconfig, TZ: 'UTC' });
const cli = (line: string, input?: string) => runCli(line.split(' '), { env: env(), input });
const specOf = async (kind: string, name: string) =>
  (await shop.get<KubeObject<Record<string, unknown>>>(kind, name)).spec;

beforeAll(async () => {
  [cluster, redis] = await Promise.all([startCluster({ crds: ['deploy/crds', 'deploy/keda-crds'] }), startRedis()]);
  tideline = await startTideline({ cluster });
  shop = await cluster.newNamespace('shop');
  mailer = await createWorkload(shop, redis, { backlog: 35, spec: { scaleDown: { window: '1h' } } });
  await shop.apply({
    apiVersion,
    kind: 'JobScaler',
    metadata: { name: 'video' },
    spec: { maxJobs: 4, jobTemplate: { spec: {} } },
  });
  const template = { spec: { containers: [{ name: 'main', image: 'main' }] } };
  const autoscale = { maxReplicas: 3, signals: [{ name: 'load', push: { name: 'load' }, perReplica: 1 }] };
  await shop.apply({ apiVersion, kind: 'Worker', metadata: { name: 'thumbs' }, spec: { template, autoscale } });
  const provider = { clusterApi: { namespace: 'default', machineDeployment: 'absent' } };
  await cluster.apply({ apiVersion, kind: 'NodeScaler', metadata: { name: 'pool' }, spec: { provider } });
  await mailer.untilReplicas(7);
  await mailer.setBacklog(10);
  await eventually(() => shop.get('Autoscaler', 'thumbs'));
});

afterAll(async () => {
  await tideline.kill();
  await Promise.all([cluster.stop(), redis.stop()]);
});

describe('with nothing but a kubeconfig', () => {
  it('status lists every kind with live values', async () => {
    await expect
      .poll(async () => (await cli('status')).stdout)
      .toMatch(
        new RegExp(
          [
            '^NAME +CURRENT +READY +DESIRED +RANGE +STATE +SIGNALS +REASON',
            'nodescaler/pool .* 0-10 +NotReady .*',
            'autoscaler/mailer +7 +0 +7 +0-100 +Active +queue=10 +StabilizationWindow, ends in (1h|5\\dm).*',
            'autoscaler/thumbs .* load=no data .*',
            'worker/thumbs .*',
            'jobscaler/video +0 +0 +0 +0-4 .*\n$',
          ].join('\n'),
        ),
      );
    const { stdout, stderr } = await cli('status --json jobscalers -A');
    expect(JSON.parse(stdout)).toMatchObject({
      live: true,
      policies: [{ policy: { namespace: shop.name, name: 'video' } }],
    });
    expect(stderr).toBe('');
  });

  it('explain says why there are 7 replicas, until when, and where the trace is', async () => {
    const { stdout } = await cli('explain mailer --jaeger-url http://jaeger.example/');
    expect(stdout).toContain(`Autoscaler ${shop.name}/mailer scales Deployment/mailer\n`);
    expect(stdout).toMatch(
      /^Now: +7 replicas.*\nWhy: +the scale-down window of 1h keeps 7\nUntil: +.*\d\d:\d\d:\d\d UTC \(in /m,
    );
    expect(stdout).toMatch(/queue +redis +10 +\d+s ago/);
    expect(stdout).toMatch(/2 -> 7 +StabilizationWindow/);
    expect(stdout).toMatch(/Recent decisions[^]*0 -> 7/);
    const scaledUp = (await mailer.events()).find(({ reason }) => reason === 'ScaledUp');
    expect(JSON.stringify(scaledUp)).toContain(/Trace: http:\/\/jaeger.example\/trace\/(\w{32})\n/.exec(stdout)![1]);
  });

  it('explain finds a cluster-scoped policy, and names one that does not exist', async () => {
    expect((await cli('explain pool')).stdout).toMatch(/^NodeScaler pool scales MachineDeployment/);
    expect(await cli('explain absent')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no policy "absent"'),
    });
  });

  it('status --watch prints a row for each change, as pause, resume and reserve take effect', async () => {
    const watch = startCli(['status', '--watch', 'autoscalers'], { env: env() });
    const untilRow = (row: RegExp) => watch.waitUntil(() => row.test(watch.log()));
    await untilRow(/mailer +7 /);

    expect((await cli('pause mailer --replicas 2')).stdout).toBe('autoscaler/mailer paused at 2\n');
    await untilRow(/mailer +2 .* Paused/);
    await cli('pause mailer --only ScaleDown');
    expect((await specOf('Autoscaler', 'mailer')).pause).toEqual({ only: 'ScaleDown' });
    expect((await cli('resume mailer')).stdout).toBe('autoscaler/mailer resumed\n');

    await cli('reserve mailer --replicas 5 --for 1h');
    expect((await cli('reserve mailer --replicas 20 --for 2h')).stdout).toMatch(
      /"manual" .* adds 20 until .*\(in (2h|1h5\dm)\)/,
    );
    await untilRow(/mailer +22 .* Reservations, ends in/);
    expect(await cli('reserve mailer --release')).toMatchObject({ code: 0 });
    expect(await shop.list('Reservation')).toEqual([]);
    expect(await cli('reserve mailer --release')).toMatchObject({ code: 1 });
    await shop.apply(autoscaler('brief', {}));
    await untilRow(/brief .* NotReady +- +TargetNotFound/);
    await shop.delete('Autoscaler', 'brief');
    await untilRow(/autoscaler\/brief is gone/);
    await watch.stop();
    expect(watch.log().match(/^NAME/gm)).toHaveLength(1);
  });

  it('push sends a value, and warns when no policy reads it', async () => {
    const stdout = expect.stringMatching(/^load is 0 until /);
    expect(await cli('push load 0 --for 5s')).toMatchObject({ code: 0, stdout, stderr: '' });
    const stderr = expect.stringMatching(/^warning: no policy in .* push signal named "laod"/);
    expect(await cli('push laod 2.5')).toMatchObject({ code: 0, stderr });
  });

  it('pauses a Worker rather than its Autoscaler, and goes on past a name that does not exist', async () => {
    expect(await cli('pause autoscaler/thumbs absent video pool')).toMatchObject({
      code: 1,
      stdout: 'worker/thumbs paused\njobscaler/video paused\nnodescaler/pool paused\n',
      stderr: expect.stringContaining('"absent"'),
    });
    await expect.poll(() => specOf('Autoscaler', 'thumbs')).toHaveProperty('pause', {});
    expect((await cli('resume thumbs mailer')).stdout).toBe(
      'worker/thumbs resumed\nautoscaler/mailer was not paused\n',
    );
  });

  it('freezes and thaws a fleet, without undoing earlier pauses', async () => {
    const fleet = await cluster.newNamespace('fleet');
    const pauses = { free: undefined, pinned: { replicas: 0 }, rising: { only: 'ScaleDown' }, web: undefined };
    for (const [name, pause] of Object.entries(pauses)) await fleet.apply(autoscaler(name, { pause }));
    await fleet.patch('Autoscaler', 'web', { metadata: { labels: { tier: 'web' } } });
    const run = async (line: string) => (await cli(`${line} -n ${fleet.name}`)).stdout.trim().split('\n').sort();
    const stored = async () =>
      (await fleet.list<KubeObject<{ pause?: object }>>('Autoscaler')).map(({ spec }) => spec.pause);

    expect(await run('pause -l tier=web')).toEqual(['autoscaler/web paused']);
    await expect
      .poll(() => run('status -A -l tier=web'))
      .toEqual([expect.stringMatching(/^NAME/), expect.stringMatching(/autoscaler\/web /)]);
    await run('pause --all');
    expect(await stored()).toEqual([{}, { replicas: 0 }, {}, {}]);
    expect(await run('resume --all')).toEqual([
      'autoscaler/free resumed',
      'autoscaler/pinned stays paused at 0, by a pause of its own',
      'autoscaler/rising stays paused for ScaleDown, by a pause of its own',
      `autoscaler/web stays paused, by pause -n ${fleet.name} -l 'tier=web'`,
    ]);
    expect(await stored()).toEqual([undefined, { replicas: 0 }, { only: 'ScaleDown' }, {}]);
    await run('resume --all --force');
    expect(JSON.stringify(await fleet.list('Autoscaler'))).not.toMatch(/"pause"|fleet-pauses/);
    await fleet.kubectl(['delete', 'autoscalers', '--all']);
  });

  it('pauses Workers and NodeScalers with -A, but never because of a variable meant for status', async () => {
    const bare = await runCli(['pause'], { env: { ...env(), TIDELINE_ALL_NAMESPACES: 'true' } });
    expect(bare).toMatchObject({ code: 2, stderr: expect.stringContaining('name a policy') });
    await cli('resume video pool');
    for (const verb of ['pause', 'resume']) {
      const names = ['autoscaler/mailer', 'jobscaler/video', 'worker/thumbs'].map((name) => `${shop.name} ${name}`);
      const lines = (await cli(`${verb} -A`)).stdout.trim().split('\n').sort();
      expect(lines).toEqual(['nodescaler/pool', ...names].map((name) => `${name} ${verb}d`));
    }
  });

  it('completes commands, flags and the names in the cluster, in bash', async () => {
    const script = `tideline() { "$NODE" "$ENTRY" "$@"; }
      source <(tideline completion bash)
      offer() { COMP_WORDS=(tideline "$@"); COMP_CWORD=$#; _tideline; echo "\${COMPREPLY[*]}"; }
      offer res; offer pause --on; offer keda re; offer keda release --dry; offer explain -n ${shop.name} ma`;
    const shell = { ...env(cluster.kubeconfig), NODE: process.execPath, ENTRY: cliEntry() };
    // Completion gives up on a slow answer, so a busy machine may need another try.
    await expect
      .poll(async () => (await runProcess('bash', ['-c', script], { env: shell })).stdout)
      .toBe('resume reserve\n--only\nrelease\n--dry-run\nmailer\n');
  });
});

describe('validate', () => {
  it('gives each mistake its file, line and field', async () => {
    const file = join(tempDir('validate'), 'mailer.yaml');
    const good = readFileSync(repoPath('examples/python-client/autoscaler.yaml'), 'utf8');
    writeFileSync(
      file,
      `${good.replace('perReplica:', 'perReplika:').replace('20', '2.5')}---\n{apiVersion: v1, kind: Service}`,
    );
    expect(await runCli(['validate', file])).toMatchObject({
      code: 1,
      stdout: [
        `${file}:8:3: Autoscaler/web: spec.maxReplicas: must be a whole number`,
        `${file}:12:7: Autoscaler/web: spec.signals[0].perReplika: unknown field; did you mean perReplica?`,
        '1 object checked: 2 mistakes; 1 of other kinds passed over\n',
      ].join('\n'),
    });
  });

  it('reads each source with --connect, through the observer or else from here', async () => {
    const signal = (name: string, address: string) => ({ name, redis: { address, key: mailer.key }, perReplica: 1 });
    const signals = [signal('up', redis.address), signal('down', `127.0.0.1:${await freePort()}`)];
    const input = JSON.stringify(autoscaler('new', { signals }));
    const stdout = expect.stringMatching(/up +redis +read +10\n.*down +redis +failed +.*ECONNREFUSED/);
    expect(await cli('validate --connect -', input)).toMatchObject({ code: 1, stdout, stderr: '' });
    const stderr = expect.stringContaining('reading from this machine');
    expect(await runCli(['validate', '--connect', '-'], { input })).toMatchObject({ code: 1, stdout, stderr });
  });

  it('warns of what only the server shows, as do the status and explain', async () => {
    const server = await startWebServer(() => ({
      json: { _shards: { total: 1, successful: 1 }, hits: { total: { value: 2, relation: 'gte' } } },
    }));
    onTestFinished(server.stop);
    const signals = [{ name: 'hits', elasticsearch: { url: server.url, index: 'jobs' }, perReplica: 1 }];
    const policy = autoscaler('search', { signals });
    const stdout = expect.stringMatching(/warning: Autoscaler\/search: signal hits: .*track_total_hits/);
    expect(await cli('validate --connect -', JSON.stringify(policy))).toMatchObject({ code: 0, stdout });
    expect(await runCli(['validate', '--connect', '-'], { input: JSON.stringify(policy) })).toMatchObject({ stdout });

    await shop.apply(deployment('search'));
    await shop.apply(policy);
    onTestFinished(() => shop.delete('Autoscaler', 'search'));
    const status = { signals: [{ health: 'Healthy', warnings: [expect.stringContaining('track_total_hits')] }] };
    await eventually(async () => expect(await shop.get('Autoscaler', 'search')).toMatchObject({ status }));
    expect((await cli('explain search')).stdout).toMatch(/Warning: +signal "hits": .*track_total_hits/);
  });

  it('starts the thread that parses large replies, also from the bundle, and still ends', async () => {
    const server = await startWebServer(() => ({ body: `${'# filler\n'.repeat(10_000)}size: 7` }));
    onTestFinished(server.stop);
    const signals = [{ name: 'large', http: { url: server.url, format: 'yaml', valuePath: 'size' }, perReplica: 1 }];
    const input = JSON.stringify(autoscaler('new', { signals }));
    expect((await runCli(['validate', '--connect', '-'], { input })).stdout).toMatch(/large +http +read +7\n/);
  });
});

it.for([
  ['pause video --replicas 1', 'can only be paused as it is'],
  ['reserve mailer --replicas 1 --for soon', '--for: "soon" is not a duration'],
  ['push load 0x10', 'a number that is not negative'],
  ['push load 1 --for 25h', 'up to 24h'],
  ['status --observer 127.0.0.1:1 --token secret', 'need TLS'],
  ['explain pod/mailer', 'not a kind of policy'],
])('takes "%s" for a wrong call', async ([line, advice]) => {
  expect(await cli(line!)).toMatchObject({ code: 2, stderr: expect.stringContaining(advice!) });
});

describe('with no observer', () => {
  beforeAll(() => tideline.kill());

  it('says why, and shows the stored status as such, without its terminal escapes', async () => {
    const condition = {
      type: 'Ready',
      status: 'False',
      reason: 'Odd',
      message: '\x1b[2Jgone',
      lastTransitionTime: '2027-01-01T00:00:00Z',
    };
    await shop.patch('Autoscaler', 'mailer/status', { status: { conditions: [condition] } });
    const { code, stdout, stderr } = await cli('explain mailer');
    expect(code).toBe(0);
    expect(stderr).toMatch(
      /stored status.*does not answer at 127.0.0.1.*none is installed in namespace "tideline-system"/,
    );
    expect(stdout).toMatch(/\(stored status, not live\)\n\nStored: +22 replicas[^]*Problem: +Odd: \\u001b\[2Jgone/);
    const listed = await runCli(['status'], { env: { ...env(), TIDELINE_JSON: 'true', TIDELINE_WATCH: 'false' } });
    expect(JSON.parse(listed.stdout)).toMatchObject({ live: false, policies: { length: 5 } });
  });

  it('fails for a user who may see nothing', async () => {
    const { kubeconfig } = await shop.serviceAccount('nobody');
    expect(await runCli(['status'], { env: env(kubeconfig) })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('cannot list resource "autoscalers"'),
    });
  });
});

it("finds an observer that shadows KEDA, shows the difference, and pauses with KEDA's annotations", async () => {
  await tideline.kill();
  tideline = await startTideline({ cluster, args: ['--keda=shadow'] });
  const queue = createQueue(shop, redis);
  await queue.fill(20);
  await shop.apply(deployment('legacy', 1));
  await shop.apply(scaledObject({ triggers: [queue.trigger({ listLength: '5' })] }, { name: 'legacy' }));
  await expect
    .poll(async () => (await cli('status so')).stdout)
    .toMatch(/scaledobject\/legacy .* Shadow .*=20 +KEDA has 1, Tideline would have 4/);

  const annotations = async () => (await shop.get<KubeObject>('ScaledObject', 'legacy')).metadata.annotations;
  await cli('pause legacy --replicas 2');
  expect(await annotations()).toEqual({ 'autoscaling.keda.sh/paused-replicas': '2' });
  await expect.poll(async () => (await cli('explain legacy')).stdout).toContain('KEDA has 1, Tideline would have 2');
  await cli('resume so/legacy');
  expect(await annotations()).toBeUndefined();
});

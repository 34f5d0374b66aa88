import { ActuatorService } from '@tideline/contracts/actuator';
import { DeciderService } from '@tideline/contracts/decider';
import { ObserverService } from '@tideline/contracts/observer';
import { createClient, type ClientOptions } from '@tideline/rpc';
import { afterAll, beforeAll, describe, expect, it, onTestFailed, onTestFinished } from 'vitest';
import { autoscaler } from '../autoscalers/index.ts';
import { createMounts, customise, type Mounts } from '../deploy/index.ts';
import { deployment, eventually, repoPath, startJaeger, type Jaeger, type Role } from '../stack/index.ts';
import {
  IDLE_IMAGE,
  IMAGE,
  NODE_IP,
  realCluster,
  startReachableRedis,
  untilInstalled,
  type RealCluster,
} from './index.ts';

// Handles one message at a time, and on SIGTERM finishes the one it holds.
const CONSUMER = `
  const [host, port] = process.env.REDIS.split(':');
  const socket = require('node:net').connect(port, host);
  const lines = require('node:readline').createInterface({ input: socket, crlfDelay: Infinity })[Symbol.asyncIterator]();
  async function redis(command) {
    socket.write(command + '\\r\\n');
    const { value } = await lines.next();
    return /^\\$\\d/.test(value) ? (await lines.next()).value : undefined;
  }
  let stopping = false;
  process.on('SIGTERM', () => (stopping = true));
  (async () => {
    while (!stopping) {
      const message = await redis('BLMOVE waiting held LEFT RIGHT 0.5');
      if (!message) continue;
      await redis('SADD consumers ' + process.env.HOSTNAME);
      await redis('BLMOVE open open LEFT RIGHT 0');
      await new Promise((resolve) => setTimeout(resolve, 20));
      await redis('RPUSH handled ' + message);
      await redis('LREM held 1 ' + message);
    }
    socket.destroy();
  })();
`;

let cluster: RealCluster;
let jaeger: Jaeger;
let firstCa: string;

const publishedCa = async () =>
  (await cluster.system.get<{ data: Record<string, string> }>('ConfigMap', 'tideline-ca')).data['ca.crt']!;
const showLogOnFailure = () => onTestFailed(async () => console.error(await cluster.tidelineLog()));

async function addressesOf(role: Role) {
  const pods = await cluster.system.list<{ status: { podIP: string }; metadata: object }>(
    'Pod',
    `app.kubernetes.io/component=${role}`,
  );
  return pods.filter(({ metadata }) => !('deletionTimestamp' in metadata)).map(({ status }) => status.podIP);
}

beforeAll(async () => {
  [cluster, jaeger] = await Promise.all([realCluster(), startJaeger({ host: NODE_IP })]);
  firstCa = await publishedCa();
});

afterAll(async () => {
  await cluster.kubectl(['apply', '-k', repoPath('deploy/overlays/default')]);
  await jaeger.stop();
});

describe('a caller', () => {
  const ports = { observer: 7401, decider: 7402, actuator: 7403 };
  let mounts: Mounts;
  beforeAll(async () => void (mounts = await createMounts(cluster.system)));

  async function dial<Service extends Parameters<typeof createClient>[0]>(
    service: Service,
    role: Role,
    options: Partial<ClientOptions>,
  ) {
    const address = `${(await addressesOf(role))[0]}:${ports[role]}`;
    const client = createClient(service, {
      address,
      serverName: `tideline-${role}`,
      tls: { ca: firstCa },
      timeoutMs: 30_000,
      ...options,
    });
    onTestFinished(() => client.close());
    return client;
  }

  it.each([
    ['actuator', async (options) => (await dial(ActuatorService, 'actuator', options)).apply({ decisions: [{}] })],
    ['decider', async (options) => (await dial(DeciderService, 'decider', options)).decide({ questions: [{}, {}] })],
  ])("of the %s needs the observer's certificate", async (_, call) => {
    await expect(call({ tls: undefined })).rejects.toMatchObject({ code: 'Unavailable' });
    await expect(call({})).rejects.toMatchObject({ code: 'Unauthenticated' });
    await expect(call({ token: cluster.token })).rejects.toMatchObject({ code: 'Unauthenticated' });
    for (const other of ['decider', 'actuator'] as const)
      await expect(call({ tls: mounts.files(other) })).rejects.toMatchObject({ code: 'PermissionDenied' });
    await expect(call({ tls: mounts.files('observer') })).resolves.toBeDefined();
  });

  it('of the observer needs a token with rights in the namespace that it touches', async () => {
    const [ours, theirs] = [await cluster.newNamespace('ours'), await cluster.newNamespace('theirs')];
    const { token } = await ours.serviceAccount('pusher');
    await ours.kubectl([
      'create',
      'rolebinding',
      'pusher',
      '--clusterrole=edit',
      `--serviceaccount=${ours.name}:pusher`,
    ]);
    const { spec } = await cluster.system.get<{ spec: { clusterIP: string } }>('v1/Service', 'tideline-observer');
    const service = { address: `${spec.clusterIP}:7401`, serverName: 'tideline-observer.tideline-system.svc' };
    const list = async (namespace: string, options: object) =>
      (await dial(ObserverService, 'observer', { ...service, ...options })).listPolicies({ namespace });

    expect(await eventually(() => list(ours.name, { token }))).toMatchObject({ policies: [] });
    await expect(list(theirs.name, { token })).rejects.toMatchObject({ code: 'PermissionDenied' });
    await expect(list('', { token })).rejects.toMatchObject({ code: 'PermissionDenied' });
    for (const options of [{}, { token: 'made-up' }, { tls: mounts.files('actuator') }])
      await expect(list(ours.name, options)).rejects.toMatchObject({ code: 'Unauthenticated' });

    const client = await dial(ObserverService, 'observer', { ...service, token });
    const values = [ours, theirs].map(({ name }) => ({ namespace: name, name: 'load', value: 1 }));
    const { outcomes } = await client.pushValues({ values });
    expect(outcomes.map(({ failure }) => failure?.code)).toEqual([undefined, 'PermissionDenied']);
  });
});

it('is upgraded to two replicas of each service by applying again, and keeps its certificates', async () => {
  const patch = Object.entries(jaeger.env).map(([name, value]) => ({
    op: 'add',
    path: '/spec/template/spec/containers/0/env/-',
    value: { name, value },
  }));
  const patches = [
    { target: { kind: 'Deployment' }, patch: JSON.stringify(patch) },
    // What a new image does to the install Job, whose template cannot be changed.
    {
      target: { kind: 'Job' },
      patch: '- { op: add, path: /spec/template/spec/containers/0/args/-, value: --settle=1h }',
    },
  ];
  await cluster.kubectl(['apply', '--warnings-as-errors', '-k', customise('high-availability', { patches })]);
  await cluster.system.kubectl(['create', 'job', 'renewal', '--from=cronjob/tideline-certificates']);
  await untilInstalled(cluster.system);
  await cluster.system.kubectl(['wait', '--for=condition=Complete', '--timeout=120s', 'job/renewal']);
  expect(await cluster.system.kubectl(['logs', 'job/renewal'])).toBe('nothing is due\n');
  expect(await publishedCa()).toBe(firstCa);
});

it('spreads its calls over the new deciders and actuators', async () => {
  const shop = await cluster.newNamespace('shop');
  await shop.apply(deployment('idle'));
  const urls = async (role: Role, port: number) =>
    (await addressesOf(role)).map((address) => `http://${address}:${port}/metrics`);
  const pages = [...(await urls('decider', 9402)), ...(await urls('actuator', 9403))];
  expect(pages).toHaveLength(4);
  let maxReplicas = 0;
  await eventually(async () => {
    const signals = [{ name: 'load', push: { name: 'load' }, perReplica: 1 }];
    await shop.apply(autoscaler('idle', { maxReplicas: ++maxReplicas, signals }));
    for (const page of pages)
      expect(await (await fetch(page)).text()).toMatch(/^tideline_(questions|actuations)_total/m);
  });
  await shop.delete('Autoscaler', 'idle');
});

it('scales a consumer from 0 to 3 to 0, with every message handled and the trace in Jaeger', async () => {
  showLogOnFailure();
  const [shop, redis] = [await cluster.newNamespace('shop'), await startReachableRedis()];
  onTestFinished(async () => void (await redis.stop()));
  const consumer = {
    name: 'main',
    image: IMAGE,
    command: ['node', '-e', CONSUMER],
    env: [{ name: 'REDIS', value: redis.address }],
  };
  await shop.apply([
    deployment('mailer', 0, { containers: [consumer] }),
    autoscaler('mailer', {
      signals: [
        { name: 'queue', redis: { address: redis.address, key: 'waiting', inProgressKey: 'held' }, perReplica: 50 },
      ],
      scaleDown: { window: '1s' },
      cooldown: '1s',
    }),
  ]);
  await shop.kubectl(['wait', '--for=condition=Ready', '--timeout=120s', 'autoscaler/mailer']);
  expect(await shop.list('Pod')).toEqual([]);

  const messages = Array.from({ length: 140 }, (_, index) => `message-${index}`);
  await redis.client.rpush('waiting', ...messages);
  // The consumers wait for `open`, so that the first to start cannot empty the queue alone.
  await expect.poll(() => redis.client.scard('consumers'), { timeout: 120_000 }).toBe(3);
  await redis.client.rpush('open', 'yes');
  await expect.poll(() => shop.list('Pod'), { timeout: 120_000, interval: 300 }).toEqual([]);
  expect(await shop.get('Deployment', 'mailer')).toMatchObject({ spec: { replicas: 0 } });
  expect((await redis.client.lrange('handled', 0, -1)).sort()).toEqual(messages.sort());

  await eventually(async () => {
    const { spans } = (await jaeger.traces('tideline-actuator')).find(
      (trace) =>
        trace.spans.some(({ tags }) => tags['tideline.policy.name'] === 'mailer') &&
        trace.spans.some(({ name }) => name.includes('deployments/scale')),
    )!;
    expect(new Set(spans.map(({ service }) => service))).toEqual(
      new Set(['tideline-observer', 'tideline-decider', 'tideline-actuator']),
    );
  });
  await shop.delete('Autoscaler', 'mailer');
});

it('has the rights for Jobs, Secrets and reservations', async () => {
  showLogOnFailure();
  const [shop, redis] = [await cluster.newNamespace('shop'), await startReachableRedis()];
  onTestFinished(async () => void (await redis.stop()));
  await redis.client.rpush('waiting', 'one');
  await redis.client.config('SET', 'requirepass', 'sesame');
  const source = { address: redis.address, key: 'waiting', passwordSecretRef: { name: 'redis', key: 'password' } };
  const template = { spec: { containers: [{ name: 'main', image: IDLE_IMAGE }] } };
  const policy = (kind: string, spec: object) => ({
    apiVersion: 'tideline.dev/v1alpha1',
    kind,
    metadata: { name: 'a' },
    spec,
  });
  await shop.apply([
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'redis' }, stringData: { password: 'sesame' } },
    policy('JobScaler', {
      jobTemplate: { spec: { template } },
      maxJobs: 1,
      signals: [{ name: 'queue', redis: source, perReplica: 1 }],
    }),
    policy('Reservation', { autoscaler: 'a', replicas: 1, expiresAt: '2020-01-01T00:00:00Z' }),
  ]);
  await expect.poll(() => shop.list('Job')).toHaveLength(1);
  await expect.poll(() => shop.list('Reservation')).toEqual([]);
  await shop.delete('JobScaler', 'a');
  expect(await cluster.tidelineLog()).not.toMatch(/forbidden/i);
});

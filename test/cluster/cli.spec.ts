import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { autoscaler } from '../autoscalers/index.ts';
import {
  cliEntry,
  deployment,
  eventually,
  runProcess,
  tempDir,
  toolPath,
  type KubeObject,
  type Namespace,
} from '../stack/index.ts';
import { realCluster, type RealCluster } from './index.ts';

const dir = tempDir('plugin');

let cluster: RealCluster;
let shop: Namespace;

async function plugin(kubeconfig: string, ...args: string[]) {
  const PATH = [dir, dirname(process.execPath), process.env.PATH].join(':');
  return runProcess(await toolPath('kubectl'), ['tideline', ...args], { env: { PATH, KUBECONFIG: kubeconfig } });
}

beforeAll(async () => {
  writeFileSync(join(dir, 'tideline'), `#!/bin/sh\nexec node ${cliEntry()} "$@"\n`, { mode: 0o755 });
  symlinkSync('tideline', join(dir, 'kubectl-tideline'));
  cluster = await realCluster();
  shop = await cluster.newNamespace('shop');
  await shop.apply(deployment('mailer', 0));
  await shop.apply(autoscaler('mailer', { signals: [{ name: 'load', push: { name: 'load' }, perReplica: 1 }] }));
  await eventually(async () => 'status' in (await shop.get<object>('Autoscaler', 'mailer')));
});

afterAll(() => shop.delete('Autoscaler', 'mailer'));

const LIVE = { code: 0, stderr: '', stdout: expect.stringMatching(/autoscaler\/mailer .* load=no data/) };

it('kubectl tideline reaches the installed observer through the API server, under TLS', async () => {
  await expect.poll(() => plugin(shop.kubeconfig, 'status')).toMatchObject(LIVE);
});

it('does so for an administrator who has only a client certificate', async () => {
  const node = process.env.TIDELINE_TEST_NODE_DIR!;
  const config = JSON.parse(readFileSync(shop.kubeconfig, 'utf8')) as { users: { user: object }[] };
  config.users[0]!.user = { 'client-certificate': join(node, 'admin.crt'), 'client-key': join(node, 'admin.key') };
  writeFileSync(join(dir, 'certificate-only'), JSON.stringify(config));
  expect(await plugin(join(dir, 'certificate-only'), 'status')).toMatchObject(LIVE);
});

it('gives a tenant the stored status, and live values by address or with the documented rights', async () => {
  const { kubeconfig } = await shop.serviceAccount('dev');
  const account = `--serviceaccount=${shop.name}:dev`;
  await shop.kubectl(['create', 'rolebinding', 'dev', '--clusterrole=edit', account]);
  await expect
    .poll(() => plugin(kubeconfig, 'status'))
    .toMatchObject({
      stdout: expect.stringContaining('autoscaler/mailer'),
      stderr: expect.stringMatching(/stored status.*cannot list resource "pods"/),
    });
  expect(await plugin(kubeconfig, 'pause', 'mailer')).toMatchObject({
    stdout: 'autoscaler/mailer paused\n',
    stderr: '',
  });

  const { data } = await cluster.system.get<{ data: Record<string, string> }>('ConfigMap', 'tideline-ca');
  writeFileSync(join(dir, 'ca.crt'), data['ca.crt']!);
  const { spec } = await cluster.system.get<KubeObject<{ clusterIP: string }>>('Service', 'tideline-observer');
  const direct = [`--observer=tls://${spec.clusterIP}:7401`, `--observer-ca=${join(dir, 'ca.crt')}`];
  expect(await plugin(kubeconfig, 'status', ...direct)).toMatchObject(LIVE);

  const rules = [
    { apiGroups: [''], resources: ['pods'], verbs: ['list'] },
    { apiGroups: [''], resources: ['configmaps'], resourceNames: ['tideline-ca'], verbs: ['get'] },
    { apiGroups: [''], resources: ['pods/portforward'], verbs: ['get', 'create'] },
  ];
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name: shop.name } };
  await cluster.system.apply({ ...role, rules: rules.slice(0, 2) });
  await cluster.system.kubectl(['create', 'rolebinding', shop.name, `--role=${shop.name}`, account]);
  await expect.poll(async () => (await plugin(kubeconfig, 'status')).stderr).toContain('"pods/portforward"');
  await cluster.system.apply({ ...role, rules });
  await expect.poll(() => plugin(kubeconfig, 'status')).toMatchObject(LIVE);
});

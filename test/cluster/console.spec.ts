import { expect, onTestFinished, test } from 'vitest';
import { autoscaler } from '../autoscalers/index.ts';
import { eventually, repoPath } from '../stack/index.ts';
import { realCluster } from './index.ts';

test("the console's pod reaches the observer, with the viewer's rights and none of its own", async () => {
  const cluster = await realCluster();
  const manifests = repoPath('deploy/components/console/console.yaml');
  await cluster.kubectl(['apply', '-f', manifests]);
  onTestFinished(async () => void (await cluster.kubectl(['delete', '-f', manifests])));

  const namespace = await cluster.newNamespace();
  await namespace.apply(autoscaler('mailer', { signals: [{ name: 'queue', push: { name: 'mail' }, perReplica: 1 }] }));
  onTestFinished(async () => void (await namespace.delete('Autoscaler', 'mailer')));
  const { token } = await namespace.serviceAccount('viewer');
  const account = `--serviceaccount=${namespace.name}:viewer`;
  await namespace.kubectl(['create', 'rolebinding', 'viewer', '--clusterrole=tideline-view', account]);

  const { spec } = await cluster.system.get('Service', 'tideline-console');
  const list = (name, headers = { authorization: `Bearer ${token}` }) =>
    fetch(`http://${spec.clusterIP}:7400/api/policies?namespace=${name}`, {
      headers,
      signal: AbortSignal.timeout(5000),
    });
  await eventually(async () =>
    expect(await (await list(namespace.name)).json()).toMatchObject({ rows: [{ name: 'mailer' }] }),
  );
  expect((await list('')).status).toBe(403);
  expect((await list(namespace.name, {})).status).toBe(401);
});

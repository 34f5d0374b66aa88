import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { tempDir } from '@tideline/test/stack';
import { expect, it } from 'vitest';
import { loadClusterAccess } from './kubeconfig.ts';

const dir = tempDir('kubeconfigs');

function write(name: string, content: string | Buffer) {
  mkdirSync(dirname(join(dir, name)), { recursive: true });
  writeFileSync(join(dir, name), content);
  return join(dir, name);
}

const config = (name: string) => `current-context: ${name}
contexts:
  - { name: ${name}, context: { cluster: shared, user: ${name}, namespace: ${name} } }
clusters:
  - { name: shared, cluster: { server: "https://${name}.invalid", certificate-authority: ca.crt } }
users:
  - { name: ${name}, user: { tokenFile: token, exec: { command: ./login } } }
`;

it('merges files as kubectl does: the first wins, missing and empty ones are skipped, paths are relative', async () => {
  const paths = [join(dir, 'none'), write('empty', ''), write('a/config', config('a')), write('b/config', config('b'))];
  const kubeconfig = paths.join(delimiter);
  expect(await loadClusterAccess({ kubeconfig, env: {} })).toMatchObject({ namespace: 'a' });
  expect(await loadClusterAccess({ kubeconfig, context: 'b', env: {} })).toMatchObject({
    cluster: { server: 'https://a.invalid', caFile: join(dir, 'a/ca.crt') },
    user: { tokenFile: join(dir, 'b/token'), exec: { command: join(dir, 'b/login') } },
  });
  await expect(loadClusterAccess({ kubeconfig, context: 'c', env: {} })).rejects.toThrow(
    'no context "c"; it has: a, b',
  );
});

it.each(['utf8', 'utf16le'] as const)(
  'reads a file that Windows saved as %s from the home folder',
  async (encoding) => {
    write('.kube/config', Buffer.from(`\ufeff${config('a').replaceAll('\n', '\r\n')}`, encoding));
    expect(await loadClusterAccess({ env: { HOME: dir } })).toMatchObject({ namespace: 'a' });
  },
);

it('says what is wrong without quoting the file', async () => {
  const load = (kubeconfig: string) => loadClusterAccess({ kubeconfig, env: {} });
  await expect(load(join(dir, 'none'))).rejects.toThrow('set KUBECONFIG');
  await expect(load(write('empty', ''))).rejects.toThrow('no current context');
  await expect(load(write('bad', 'clusters: [{name: a, cluster: {}}]'))).rejects.toThrow('cluster.server is missing');
  await expect(load(write('bad', 'token: hunter2\n  a: ['))).rejects.toThrow(
    /^cannot read the kubeconfig(?!.*hunter2)/s,
  );
});

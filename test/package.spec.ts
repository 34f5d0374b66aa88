import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from '@tideline/tools/build';
import { beforeAll, expect, it } from 'vitest';
import { manifestsOf } from './deploy/index.ts';
import { repoPath, runProcess, tempDir } from './stack/index.ts';

const home = tempDir('package');
const bin = (name: string) => join(home, 'bin', name);

async function npm(args: string[], cwd: string) {
  const { code, stdout, stderr } = await runProcess('npm', [...args, '--offline', '--ignore-scripts'], { cwd });
  expect(code, stderr).toBe(0);
  return stdout.trim();
}

beforeAll(async () => {
  // Packed from a copy and without its scripts, which would rebuild dist/ under the other tests.
  const copy = tempDir('checkout');
  await build({ root: repoPath(), entry: 'services/cli/src/main.ts', outDir: repoPath('dist') });
  for (const path of ['package.json', '.gitignore', 'dist', 'deploy', 'proto', 'tools'])
    cpSync(repoPath(path), join(copy, path), { recursive: true });
  await npm(['pkg', 'delete', 'scripts'], copy);
  await npm(['install', '--global', '--prefix', home, join(copy, await npm(['pack', '--silent'], copy))], home);
});

/** Runs the command in a Node that says it is version 20. */
function underOldNode(args: string[], cacheDir: string) {
  const pretence = `data:text/javascript,Object.defineProperty(process.versions,'node',{value:'20.1.0'})`;
  const env = { TIDELINE_CACHE_DIR: cacheDir };
  return runProcess(process.execPath, ['--import', pretence, bin('tideline'), ...args], { cwd: home, env });
}

it.each(['tideline', 'kubectl-tideline'])('installs %s, which runs outside the checkout', async (name) => {
  const { code, stderr } = await runProcess(bin(name), ['decider', '--host', '0.0.0.0'], { cwd: home });
  expect([code, stderr]).toEqual([1, expect.stringContaining('without TLS')]);
});

it('ships the manifests', async () => {
  const manifests = await manifestsOf(join(home, 'lib/node_modules/tideline/deploy/overlays/default'));
  expect(manifests.filter(({ kind }) => kind === 'Deployment')).toHaveLength(3);
});

it('says in one line that Node is too old', async () => {
  expect(await underOldNode(['--version'], join(home, 'none'))).toMatchObject({
    code: 1,
    stderr: 'error: tideline needs Node 24 or later, and this is Node 20.1.0\n',
  });
});

it('hands over to the Node that building it installed', async () => {
  const node = join(home, 'cache/node-1234/bin/node');
  mkdirSync(dirname(node), { recursive: true });
  symlinkSync(process.execPath, node);
  writeFileSync(join(home, 'cache/node-1234/.complete'), '');
  expect(await underOldNode(['--no-such-flag'], join(home, 'cache'))).toMatchObject({ code: 2 });
});

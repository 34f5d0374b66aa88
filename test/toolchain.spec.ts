import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { repoPath, runProcess, tempDir } from './stack/index.ts';

// Stands in for micromamba: it notes the call and makes the prefix.
const client = '#!/bin/sh\necho "$@" >>"$TIDELINE_CACHE_DIR/calls"\n/bin/sleep 0.3\n/bin/mkdir -p "$5/bin"\n';
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

/** A machine with curl and no conda client, and a local mirror of micromamba's releases. */
async function bareMachine(checksum = sha256(client)) {
  const mirror = createServer(({ url }, response) => response.end(url!.endsWith('.sha256') ? checksum : client));
  await once(mirror.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void mirror.close());
  const [cache, bin] = [tempDir('cache'), tempDir('bin')];
  symlinkSync((await runProcess('sh', ['-c', 'command -v curl'])).stdout.trim(), join(bin, 'curl'));
  const env = {
    PATH: bin,
    TIDELINE_CACHE_DIR: cache,
    TIDELINE_MICROMAMBA_MIRROR: `http://127.0.0.1:${(mirror.address() as AddressInfo).port}`,
  };
  return {
    cache,
    env,
    install: () => runProcess(process.execPath, [repoPath('tools/toolchain/install.js'), 'node'], { env }),
    calls: () => readFileSync(join(cache, 'calls'), 'utf8').trim().split('\n'),
  };
}

test('fetches micromamba, and installs once however many ask at the same time', async () => {
  const { install, calls } = await bareMachine();
  const results = await Promise.all([install(), install(), install()]);
  expect(results.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(existsSync(results[0].stdout.trim())).toBe(true);
  expect(calls()).toEqual([expect.stringContaining('--override-channels -c conda-forge nodejs=24')]);
});

test('neither keeps nor runs a micromamba with the wrong checksum', async () => {
  const { install, cache } = await bareMachine(sha256('something else'));
  const { code, stdout, stderr } = await install();
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr.trim().split('\n').at(-1)).toMatch(/install micromamba, mamba or conda.*checksum/);
  expect(readdirSync(cache, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())).toEqual([]);
});

test('starts again after an installation that was killed', async () => {
  const { install, cache, calls } = await bareMachine();
  const bin = (await install()).stdout.trim();
  const deadPid = (await runProcess('sh', ['-c', `rm "$0/../.complete"; echo $$`, bin])).stdout;
  writeFileSync(join(cache, 'conda.lock'), deadPid);
  mkdirSync(join(bin, 'half-written'));

  expect((await install()).code).toBe(0);
  expect(calls()).toHaveLength(2);
  expect(readdirSync(bin)).toEqual([]);
});

test('a missing system program skips its suite, but fails in CI', async () => {
  const { env } = await bareMachine();
  const script = `console.log(await (await import('@tideline/tools/toolchain')).lacksTool('kcat'))`;
  const ask = (CI: string) =>
    runProcess(process.execPath, ['--input-type=module', '-e', script], { cwd: repoPath(), env: { ...env, CI } });
  expect(await ask('')).toMatchObject({ stdout: 'true\n', stderr: expect.stringContaining('apt-get install kcat') });
  expect(await ask('true')).toMatchObject({ code: 1, stdout: '' });
});

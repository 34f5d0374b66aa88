import { createHash } from 'node:crypto';
import { createReadStream, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { run } from '../toolchain/run.js';

// The same files always give the same bytes, whoever packs them and whenever.
const reproducible = ['--sort=name', '--mtime=@0', '--owner=0', '--group=0', '--numeric-owner', '--mode=u+w,go-w,a+rX'];

/** @param {string} path */
async function digestOf(path) {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return `sha256:${hash.digest('hex')}`;
}

/**
 * Writes a one-layer image in the format of `docker save`, with no daemon and no registry.
 * @param {{ name: string, output: string, settings: object, fill: (folder: string) => Promise<void> }} image
 */
export async function writeArchive({ name, output, settings, fill }) {
  const work = mkdtempSync(join(tmpdir(), 'tideline-image-'));
  try {
    mkdirSync(join(work, 'root'));
    await fill(join(work, 'root'));
    await run('tar', [...reproducible, '-C', 'root', '-cf', 'layer.tar', '.'], { cwd: work });
    const config = {
      architecture: process.arch === 'x64' ? 'amd64' : process.arch,
      os: 'linux',
      config: settings,
      rootfs: { type: 'layers', diff_ids: [await digestOf(join(work, 'layer.tar'))] },
    };
    const manifest = [{ Config: 'config.json', RepoTags: [name], Layers: ['layer.tar'] }];
    writeFileSync(join(work, 'config.json'), JSON.stringify(config));
    writeFileSync(join(work, 'manifest.json'), JSON.stringify(manifest));
    mkdirSync(dirname(output), { recursive: true });
    await run('tar', [...reproducible, '-C', work, '-cf', output, 'manifest.json', 'config.json', 'layer.tar']);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

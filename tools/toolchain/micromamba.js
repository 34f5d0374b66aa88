import { createHash } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cacheDir, findOnPath } from './cache.js';
import { progress, run } from './run.js';

const version = '2.9.0-0';
const releases = 'https://github.com/mamba-org/micromamba-releases/releases/download';

/** @type {Record<string, string | undefined>} */
const platforms = {
  'linux-x64': 'linux-64',
  'linux-arm64': 'linux-aarch64',
  'darwin-x64': 'osx-64',
  'darwin-arm64': 'osx-arm64',
};

/** @returns {Promise<string>} micromamba, mamba or conda from PATH, or else a micromamba of our own */
export async function condaClient() {
  const installed = findOnPath('micromamba') || findOnPath('mamba') || findOnPath('conda');
  if (installed) return installed;
  const path = join(cacheDir(), `micromamba-${version}`, 'micromamba');
  if (existsSync(path)) return path;
  try {
    await fetchMicromamba(path);
    return path;
  } catch (error) {
    const cause = /** @type {Error} */ (error).message.split('\n').pop();
    throw new Error(`install micromamba, mamba or conda and run this again: fetching micromamba failed (${cause})`, {
      cause: error,
    });
  }
}

/**
 * Downloads the makers' release, and keeps it only if it matches the checksum published beside it.
 * @param {string} path
 */
async function fetchMicromamba(path) {
  const platform = platforms[`${process.platform}-${process.arch}`];
  if (!platform) throw new Error(`there is none for ${process.platform} on ${process.arch}`);
  const url = `${process.env.TIDELINE_MICROMAMBA_MIRROR || releases}/${version}/micromamba-${platform}`;
  const [binary, checksum] = [`${path}.${process.pid}`, `${path}.${process.pid}.sha256`];
  progress(`fetching ${url}`);
  mkdirSync(dirname(path), { recursive: true });
  try {
    await download(`${url}.sha256`, checksum);
    await download(url, binary);
    const expected = readFileSync(checksum, 'utf8').trim().slice(0, 64).toLowerCase();
    const actual = createHash('sha256').update(readFileSync(binary)).digest('hex');
    if (actual !== expected) throw new Error('it does not match its published checksum');
    chmodSync(binary, 0o755);
    renameSync(binary, path);
  } finally {
    rmSync(binary, { force: true });
    rmSync(checksum, { force: true });
  }
}

/**
 * curl and wget follow the machine's proxy settings, which an old Node does not.
 * @param {string} url
 * @param {string} path
 */
async function download(url, path) {
  if (findOnPath('curl')) await run('curl', ['-fsSL', '--connect-timeout', '20', '-m', '600', '-o', path, url]);
  else if (findOnPath('wget')) await run('wget', ['-nv', '--timeout=20', '--tries=2', '-O', path, url]);
  else throw new Error('neither curl nor wget is installed');
}

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { withLock } from '../toolchain/lock.js';
import { progress } from '../toolchain/run.js';

/** @typedef {{ root: string, entry: string, outDir: string }} BuildOptions */

// A process that is running an older build may still load one of its chunks.
const keepOldFilesMs = 24 * 3600 * 1000;

/**
 * Writes a self-contained bundle, started by `tideline.js`, unless the one in `outDir` is current.
 * @param {BuildOptions} options
 * @returns {Promise<boolean>} whether it had to build
 */
export async function build(options) {
  const { root, outDir } = options;
  const stamp = join(root, '.cache/build.json');
  const isCurrent = () => existsSync(join(outDir, 'tideline.js')) && isUnchanged(stamp);
  if (isCurrent()) return false;
  return withLock(join(root, '.cache/build.lock'), async () => {
    if (isCurrent()) return false;
    progress('building');
    const startedMs = Date.now();
    const { files, sources } = await (await import('./bundle.js')).bundle(options);
    for (const [name, content] of files) writeAtomically(join(outDir, name), content);
    removeOldFiles(outDir);
    const builder = readdirSync(import.meta.dirname).map((name) => join(import.meta.dirname, name));
    const times = [...sources, ...builder, join(root, 'package-lock.json')].map((path) => {
      const changedMs = changeTime(path);
      // A file saved during the build may have been read before it was.
      return [path, changedMs > startedMs + 1 ? -1 : changedMs];
    });
    writeAtomically(stamp, JSON.stringify({ stamp, times }));
    return true;
  });
}

/** @param {string} path */
const changeTime = (path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;

/** @param {string} stamp */
function isUnchanged(stamp) {
  if (!existsSync(stamp)) return false;
  /** @type {{ stamp: string, times: [string, number][] }} */
  const last = JSON.parse(readFileSync(stamp, 'utf8'));
  // In a copy of the checkout, the paths are still those of the original.
  return last.stamp === stamp && last.times.every(([path, changedMs]) => changeTime(path) === changedMs);
}

/**
 * @param {string} path
 * @param {string | Uint8Array} content
 */
function writeAtomically(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, content, { mode: path.endsWith('/tideline.js') ? 0o755 : 0o644 });
  renameSync(`${path}.new`, path);
}

/** @param {string} outDir */
function removeOldFiles(outDir) {
  for (const entry of readdirSync(outDir, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile() && Date.now() - changeTime(path) > keepOldFilesMs) rmSync(path);
  }
}

import { chmodSync, copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { bundle } from '../build/bundle.js';
import { run } from '../toolchain/run.js';

/** @param {string} path */
function withFolder(path) {
  mkdirSync(dirname(path), { recursive: true });
  return path;
}

/**
 * Copies the running Node, and the libraries that it loads.
 * @param {string} folder
 */
async function addNode(folder) {
  const programs = new Map([['usr/local/bin/node', process.execPath]]);
  for (const [, name, path = ''] of (await run('ldd', [process.execPath])).matchAll(
    /^\s*(?:(\S+) => )?(\/.+) \(0x/gm,
  )) {
    // The loader has no name to look up: it must be where the program says it is.
    programs.set(name && !name.startsWith('/') ? join('usr/local/lib', basename(name)) : (name ?? path), path);
  }
  for (const [name, path] of programs) {
    copyFileSync(path, withFolder(join(folder, name)));
    chmodSync(join(folder, name), 0o755);
  }
  const licence = join(dirname(process.execPath), '../LICENSE');
  if (existsSync(licence)) copyFileSync(licence, withFolder(join(folder, 'usr/local/share/node/LICENSE')));
}

/**
 * Writes every file of the image: Node and a fresh bundle. There is no shell and no package manager.
 * @param {string} root the checkout
 * @param {string} folder
 */
export async function writeRootFolder(root, folder) {
  const { files } = await bundle({ root, entry: 'services/cli/src/main.ts', outDir: join(root, 'dist') });
  for (const [name, content] of files) writeFileSync(withFolder(join(folder, 'opt/tideline', name)), content);
  copyFileSync(join(root, 'LICENSE'), join(folder, 'opt/tideline/LICENSE'));
  writeFileSync(withFolder(join(folder, 'etc/passwd')), 'tideline:x:65532:65532::/:/sbin/nologin\n');
  writeFileSync(join(folder, 'etc/nsswitch.conf'), 'hosts: files dns\n');
  await addNode(folder);
}

import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { withLock } from './lock.js';
import { progress, run } from './run.js';

/** @typedef {Record<string, { version?: string, optional?: boolean } | undefined>} Packages */

// npm writes this last, as its record of what it installed.
const record = 'node_modules/.package-lock.json';

/**
 * @param {string} path
 * @returns {Packages}
 */
const packagesIn = (path) => JSON.parse(readFileSync(path, 'utf8')).packages;

/**
 * Whether node_modules holds what the lock file asks for. Optional packages may be meant for another platform.
 * @param {string} root
 */
function dependenciesAreCurrent(root) {
  if (!existsSync(join(root, record))) return false;
  const installed = packagesIn(join(root, record));
  return Object.entries(packagesIn(join(root, 'package-lock.json'))).every(([path, wanted = {}]) => {
    const found = existsSync(join(root, path)) && installed[path];
    return !path.includes('node_modules/') || (found ? found.version === wanted.version : wanted.optional);
  });
}

/**
 * @param {string} root
 * @param {string} nodeBin the folder of the Node and npm to install with
 */
export async function installDependencies(root, nodeBin) {
  if (dependenciesAreCurrent(root)) return;
  await withLock(join(root, '.cache/npm.lock'), async () => {
    if (dependenciesAreCurrent(root)) return;
    progress('installing npm dependencies');
    // `npm ci` starts by deleting node_modules, from under whatever is running.
    const command = existsSync(join(root, record)) ? ['install', '--no-save'] : ['ci'];
    // During `npm install --global` from git, this inherits that flag.
    const flags = ['--global=false', '--location=project', '--include=dev', '--ignore-scripts', '--loglevel=error'];
    await run(join(nodeBin, 'npm'), [...command, ...flags], {
      cwd: root,
      env: { PATH: `${nodeBin}${delimiter}${process.env.PATH}` },
      label: 'installing npm dependencies',
    });
  });
}

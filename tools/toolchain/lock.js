import { mkdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { progress } from './run.js';

const heartbeatMs = 2000;
const abandonedAfterMs = 120_000;

/**
 * Runs `work` while no other process holds `path`. The lock of a process that died is taken over.
 * @template T
 * @param {string} path
 * @param {() => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function withLock(path, work) {
  mkdirSync(dirname(path), { recursive: true });
  for (let attempt = 1; !tryCreate(path); attempt++) {
    if (attempt === 50) progress(`waiting for another process to release ${path}`);
    if (isAbandoned(path)) clearAbandoned(path);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  const heartbeat = setInterval(() => utimesSync(path, new Date(), new Date()), heartbeatMs);
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    rmSync(path, { force: true });
  }
}

/**
 * One waiter at a time clears the lock, so that a second cannot remove the lock that the first then took.
 * @param {string} path
 */
function clearAbandoned(path) {
  const turn = `${path}.clearing`;
  if (tryCreate(turn)) {
    if (isAbandoned(path)) rmSync(path, { force: true });
    rmSync(turn, { force: true });
  } else if (isAbandoned(turn)) {
    rmSync(turn, { force: true });
  }
}

/** @param {string} path */
function tryCreate(path) {
  try {
    writeFileSync(path, String(process.pid), { flag: 'wx' });
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

/** @param {string} path */
function isAbandoned(path) {
  try {
    if (Date.now() - statSync(path).mtimeMs > abandonedAfterMs) return true;
    const pid = Number(readFileSync(path, 'utf8'));
    if (pid > 0) process.kill(pid, 0);
    return false;
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}

/** @param {unknown} error */
const codeOf = (error) => /** @type {NodeJS.ErrnoException} */ (error).code;

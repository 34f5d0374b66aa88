import { accessSync, constants, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

/** @returns {string} where tools are installed, shared by all checkouts of one user */
export function cacheDir() {
  const { TIDELINE_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  return resolve(TIDELINE_CACHE_DIR || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'tideline'));
}

/**
 * @param {string} program
 * @param {string[]} [alsoIn] folders to try after PATH
 * @returns {string | undefined}
 */
export function findOnPath(program, alsoIn = []) {
  const folders = [...(process.env.PATH || '').split(delimiter).filter(Boolean), ...alsoIn];
  return folders.map((folder) => join(folder, program)).find(isExecutable);
}

/** @param {string} path */
function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

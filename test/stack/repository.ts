import { resolve } from 'node:path';

/** The absolute path of a file of this repository. */
export function repoPath(...segments: string[]): string {
  return resolve(import.meta.dirname, '../..', ...segments);
}

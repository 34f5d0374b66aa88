import { spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/**
 * Has a shell run `script` when this process ends, even by SIGKILL: the shell waits on a pipe that only we hold.
 * Calling the result runs the script at once.
 */
export function lastWill(script: string, argument: string): () => void {
  const shell = spawn('/bin/sh', ['-c', `read _; ${script}`, 'sh', argument], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  shell.unref();
  (shell.stdin as Socket).unref();
  return () => void shell.stdin.destroy();
}

/** A new folder that is removed when this process ends. */
export function tempDir(name: string): string {
  const path = mkdtempSync(join(tmpdir(), `tideline-${name}-`));
  // Servers that still write there are being killed at the same moment, hence the second try.
  lastWill('rm -rf "$1" || { sleep 1; rm -rf "$1"; }', path);
  return path;
}

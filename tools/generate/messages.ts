import { execFileSync } from 'node:child_process';
import { globSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export function messageFiles(): Map<string, string> {
  const scratch = mkdtempSync(join(tmpdir(), 'tideline-generate-'));
  try {
    execFileSync('node_modules/.bin/buf', ['generate', '--output', scratch], { stdio: 'inherit' });
    const paths = globSync('**/*.ts', { cwd: scratch });
    return new Map(paths.map((path) => [path, readFileSync(join(scratch, path), 'utf8')]));
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

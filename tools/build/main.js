// Bundles the CLI into dist/ if its sources have changed. With --clean it starts afresh, as for a release.
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { progress } from '../toolchain/run.js';
import { build } from './index.js';

const root = resolve(import.meta.dirname, '../..');
const outDir = resolve(root, 'dist');
if (process.argv.includes('--clean')) rmSync(outDir, { recursive: true, force: true });
try {
  await build({ root, entry: 'services/cli/src/main.ts', outDir });
} catch (error) {
  progress(/** @type {Error} */ (error).message);
  process.exitCode = 1;
}

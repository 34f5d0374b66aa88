// Installs Node 24 and the npm dependencies where they are missing or stale, and prints that Node's bin folder.
import { join } from 'node:path';
import { toolPrefix } from './conda.js';
import { installDependencies } from './dependencies.js';
import { progress } from './run.js';

async function prepare() {
  const nodeBin = join(await toolPrefix('node'), 'bin');
  await installDependencies(process.cwd(), nodeBin);
  console.log(nodeBin);
}

prepare().catch((error) => {
  progress(error.message);
  process.exitCode = 1;
});

// Installs the named groups (all, if none is named) and prints their bin folders in the form of a PATH.
import { delimiter, join } from 'node:path';
import { groups } from './catalog.js';
import { toolPrefix } from './conda.js';
import { progress } from './run.js';

async function install() {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(groups);
  const folders = [];
  for (const name of names) folders.push(join(await toolPrefix(name), 'bin'));
  console.log(folders.join(delimiter));
}

install().catch((error) => {
  progress(error.message);
  process.exitCode = 1;
});

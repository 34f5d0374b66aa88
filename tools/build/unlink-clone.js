// `npm install --global` from git prepares its clone with a second npm, which inherits the flag and so links the clone
// in as the package. The first npm then unpacks through that link and deletes the clone, leaving nothing installed.
import { lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';

const { npm_config_global_prefix: prefix = '', _PACOTE_NO_PREPARE_: isSecondNpm } = process.env;
const installed = join(prefix, 'lib/node_modules/tideline');

function linksHere() {
  try {
    return lstatSync(installed).isSymbolicLink() && realpathSync(installed) === process.cwd();
  } catch {
    return false;
  }
}

if (!isSecondNpm && basename(process.cwd()).startsWith('git-clone') && linksHere()) {
  unlinkSync(installed);
  mkdirSync(installed);
}

import { createHash } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheDir } from './cache.js';
import { groups } from './catalog.js';
import { withLock } from './lock.js';
import { condaClient } from './micromamba.js';
import { progress, run } from './run.js';

/**
 * Installs a group of the catalog unless it is there.
 * @param {string} name
 * @returns {Promise<string>} its prefix, which holds bin/ and lib/
 */
export async function toolPrefix(name) {
  const group = groups[name];
  if (!group) throw new Error(`there is no tool group "${name}": choose from ${Object.keys(groups).join(', ')}`);
  const pins = createHash('sha256').update(group.packages.join(' ')).digest('hex').slice(0, 8);
  const prefix = join(cacheDir(), `${name}-${pins}`);
  // An environment cannot be moved into place, as its path is written into its files. It counts once this exists.
  const marker = join(prefix, '.complete');
  if (existsSync(marker)) return prefix;

  // One lock for all groups, because they share the client's package cache.
  await withLock(join(cacheDir(), 'conda.lock'), async () => {
    if (existsSync(marker)) return;
    const client = await condaClient();
    progress(`installing ${group.packages.join(', ')} into ${prefix}`);
    rmSync(prefix, { recursive: true, force: true });
    const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge'];
    const install = () => run(client, [...args, ...group.packages], { label: `installing ${name}` });
    await install().catch(() => {
      progress(`installing ${name} failed; trying once more`);
      rmSync(prefix, { recursive: true, force: true });
      return install();
    });
    writeFileSync(marker, '');
  });
  return prefix;
}

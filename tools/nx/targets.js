// Gives every workspace the same Nx targets, as in `npx nx affected -t lint typecheck test`.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** @param {string} root */
const targetsOf = (root) => ({
  lint: { command: `tools/launch lint ${root}` },
  // A web page has the browser's types instead of Node's, and so a tsconfig of its own.
  typecheck: {
    command: [root, `${root}/page`]
      .filter((folder) => existsSync(join(import.meta.dirname, '../..', folder)))
      .map((folder) => `tools/launch typecheck -p ${folder}`)
      .join(' && '),
  },
  test: { command: `tools/launch test --passWithNoTests ${root}/` },
});

/** @type {import('@nx/devkit').CreateNodes} */
export const createNodes = [
  '{libs/*,services/*,test,tools}/package.json',
  (manifests) =>
    manifests.map((manifest) => {
      const root = dirname(manifest);
      return [manifest, { projects: { [root]: { targets: targetsOf(root) } } }];
    }),
];

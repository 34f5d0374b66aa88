// Gives every workspace the same Nx targets, as in `npx nx affected -t lint typecheck test`.
import { dirname } from 'node:path';

/** @param {string} root */
const targetsOf = (root) => ({
  lint: { command: `tools/launch lint ${root}` },
  typecheck: { command: `tools/launch typecheck -p ${root}` },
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

import { ESLint } from 'eslint';
import { expect, test } from 'vitest';
import { repoPath } from './stack/index.ts';

const eslint = new ESLint({
  cwd: repoPath(),
  // Loading the types of the whole workspace would take longer than all these cases together.
  overrideConfig: {
    languageOptions: { parserOptions: { project: null } },
    rules: Object.fromEntries(
      ['await-thenable', 'no-floating-promises', 'no-misused-promises', 'switch-exhaustiveness-check'].map((rule) => [
        `@typescript-eslint/${rule}`,
        'off',
      ]),
    ),
  },
});

async function brokenRules(path: string, code: string) {
  const [result] = await eslint.lintText(code, { filePath: repoPath(path) });
  return result!.messages.map(({ ruleId }) => ruleId);
}

const boundaries = '@nx/enforce-module-boundaries';
const core = 'libs/scaling/src/sample.ts';
const observer = 'services/observer/src/sample.ts';

test.each([
  [observer, `import '@tideline/actuator';`, boundaries],
  [observer, `import '../../decider/src/index.ts';`, boundaries],
  [observer, `import '@tideline/test/stack';`, boundaries],
  ['libs/kube/src/sample.ts', `import '@tideline/decider';`, boundaries],
  [core, `import '@tideline/timing';`, boundaries],
  [core, `import 'node:fs';`, 'no-restricted-imports'],
  [core, `import 'ioredis';`, 'no-restricted-imports'],
  [core, `export const now = Date.now();`, 'no-restricted-properties'],
  [core, `export const luck = Math.random();`, 'no-restricted-properties'],
  [core, `export const now = new Date();`, 'no-restricted-syntax'],
  [core, `setTimeout(() => 1, 1);`, 'no-restricted-globals'],
  [observer, `export const value: any = 1;`, '@typescript-eslint/no-explicit-any'],
  [observer, `export function one() { return 1; }`, '@typescript-eslint/explicit-function-return-type'],
  [observer, `export type Five = (a: 1, b: 1, c: 1, d: 1, e: 1) => void;`, 'max-params'],
])('%s may not say %s', async (path, code, rule) => {
  expect(await brokenRules(path, code)).toContain(rule);
});

test.each([
  ['services/cli/src/sample.ts', `import '@tideline/actuator';`],
  [observer, `import '@tideline/timing';`],
  [core, `import '@tideline/contracts'; export const epoch = new Date(0);`],
  ['libs/kube/src/sample.spec.ts', `import '@tideline/test/stack';`],
])('%s may say %s', async (path, code) => {
  expect(await brokenRules(path, code)).toEqual([]);
});

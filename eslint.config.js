import { builtinModules } from 'node:module';
import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

Object.assign(process.env, { NX_DAEMON: 'false', NX_NO_CLOUD: 'true', NX_ISOLATE_PLUGINS: 'false' });
const { default: nx } = await import('@nx/eslint-plugin/nx');
// Without a project graph on disk, the boundary rule passes everything.
await (await import('@nx/devkit')).createProjectGraphAsync();

const specs = ['**/*.spec.ts'];
const testSupport = ['**/testing/**', '**/*.fixture.ts'];

const product = ['type:pure', 'type:lib'];
const layers = {
  'type:pure': ['type:pure'],
  'type:lib': product,
  'type:service': product,
  'type:cli': [...product, 'type:service'],
  'type:tool': [...product, 'type:cli'],
  'type:test': [...product, 'type:service', 'type:tool'],
};

function boundaries(mayUse, allow = []) {
  const depConstraints = Object.entries(mayUse).map(([sourceTag, tags]) => ({
    sourceTag,
    onlyDependOnLibsWithTags: tags,
  }));
  return { '@nx/enforce-module-boundaries': ['error', { depConstraints, allow }] };
}

const message = 'The scaling core has no I/O, clock or randomness: take it as an argument.';
const impureGlobals = [
  ...['setTimeout', 'setInterval', 'setImmediate', 'queueMicrotask', 'performance', 'crypto'],
  ...['process', 'console', 'fetch', 'WebSocket', 'global', 'globalThis'],
];
const purity = {
  'no-restricted-imports': [
    'error',
    {
      paths: builtinModules.map((name) => ({ name, message })),
      patterns: [{ regex: '^(?!\\.|@tideline/|@bufbuild/(cel|protobuf)(/|$)|croner$)', message }],
    },
  ],
  'no-restricted-globals': ['error', ...impureGlobals.map((name) => ({ name, message }))],
  'no-restricted-properties': [
    'error',
    { object: 'Date', property: 'now', message },
    { object: 'Temporal', property: 'Now', message },
    { object: 'Math', property: 'random', message },
  ],
  'no-restricted-syntax': [
    'error',
    { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message },
    { selector: 'CallExpression[callee.name="Date"]', message },
    { selector: 'ImportExpression', message },
  ],
};

export default defineConfig(
  globalIgnores(['dist', '.cache', '.nx', 'coverage', 'libs/contracts/src/gen']),
  js.configs.recommended,
  ts.configs.strict,
  {
    plugins: { '@nx': nx },
    languageOptions: { globals: globals.node },
    rules: {
      ...boundaries(layers),
      complexity: ['error', { max: 12, variant: 'modified' }],
      'max-depth': ['error', 3],
      'max-params': ['error', 4],
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  { files: ['**/assets/**/*.js'], languageOptions: { globals: globals.browser } },
  {
    files: ['**/*.ts'],
    ignores: specs,
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  {
    // Rules that need types are slow, so they are kept for the product's source.
    files: ['{libs,services}/*/{src,page}/**/*.ts'],
    ignores: [...specs, ...testSupport],
    languageOptions: { parserOptions: { project: './tsconfig.json', tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/await-thenable': 'error',
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ['services/console/page/*.ts'],
    ignores: specs,
    languageOptions: { parserOptions: { project: './services/console/page/tsconfig.json' } },
  },
  { files: ['test/{bench,faults}/**'], rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
  { files: ['libs/scaling/src/**'], ignores: [...specs, ...testSupport], rules: purity },
  {
    files: [...specs, ...testSupport],
    rules: {
      ...boundaries({ ...layers, 'type:pure': product }, ['@tideline/test/**']),
      '@typescript-eslint/no-non-null-assertion': 'off',
      'no-restricted-syntax': [
        'error',
        {
          selector: 'ExpressionStatement > CallExpression[callee.object.name="fc"][callee.property.name="assert"]',
          message: 'Await it, or the test passes whatever the property finds.',
        },
      ],
    },
  },
);

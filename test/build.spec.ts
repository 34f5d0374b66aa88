import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from '@tideline/tools/build';
import { expect, test } from 'vitest';
import { runProcess, tempDir } from './stack/index.ts';

function project() {
  const root = tempDir('build');
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  write('src/main.ts', `console.log('main'); if (process.argv[2]) await import('./lazy.ts');`);
  write(
    'src/lazy.ts',
    `import { readFileSync } from 'node:fs';
     const assets = new URL('./assets/', import.meta.url);
     console.log(readFileSync(new URL('page.html', assets), 'utf8'));`,
  );
  write('src/assets/page.html', 'first');
  return { root, write, options: { root, entry: 'src/main.ts', outDir: join(root, 'dist') } };
}

const output = async (dist: string, ...args: string[]) =>
  (await runProcess(process.execPath, [join(dist, 'tideline.js'), ...args])).stdout;

test('the bundle runs elsewhere, with its assets, and loads lazy parts only when asked', async () => {
  const { root, options } = project();
  await build(options);
  const copy = tempDir('dist');
  cpSync(options.outDir, copy, { recursive: true });
  rmSync(root, { recursive: true });
  expect(await output(copy)).toBe('main\n');
  expect(await output(copy, 'lazy')).toBe('main\nfirst\n');
});

test('a CommonJS package that is imported lazily keeps its named exports', async () => {
  const { write, options } = project();
  write('node_modules/old/package.json', '{ "name": "old", "version": "1.0.0" }');
  write('node_modules/old/index.js', `exports.separator = require('node:path').sep;`);
  write('src/main.ts', `const old = await import('old'); console.log(old.separator, old.default.separator);`);
  await build(options);
  expect(await output(options.outDir)).toBe('/ /\n');
});

test('builds once for each change of a source or an asset', async () => {
  const { write, options } = project();
  expect(await Promise.all([build(options), build(options)])).toEqual([true, false]);
  write('src/assets/page.html', 'second');
  expect(await build(options)).toBe(true);
  expect(await output(options.outDir, 'lazy')).toBe('main\nsecond\n');
  write('src/lazy.ts', 'this is not a program');
  await expect(build(options)).rejects.toThrow('src/lazy.ts');
});

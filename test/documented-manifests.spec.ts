import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { repoPath, runCli, tempDir } from './stack/index.ts';

// A fenced YAML block, or a here-document for kubectl.
const BLOCK = /(^ *```ya?ml\n|<<-? *['"]?EOF['"]?.*\n)([^]*?)(^ *```$|^ *EOF$)/gm;

/** Each whole manifest of a page as a file of its own, on the same lines. Fragments have no `kind` at their top. */
function manifestsOf(page: string, dir: string): string[] {
  const text = readFileSync(repoPath(page), 'utf8');
  return [...text.matchAll(BLOCK)].flatMap(({ 1: opening, 2: block, index }) => {
    const indent = /^ */.exec(block!)![0];
    if (!new RegExp(`^${indent}kind:`, 'm').test(block!)) return [];
    const linesBefore = text.slice(0, index + opening!.length).split('\n').length - 1;
    const file = join(dir, `${page.replaceAll('/', '_')}.${linesBefore}`);
    writeFileSync(file, '\n'.repeat(linesBefore) + block!.replace(new RegExp(`^${indent}`, 'gm'), ''));
    return file;
  });
}

it('every manifest in the README, docs/ and examples/ is valid', async () => {
  const dir = tempDir('manifests');
  const find = (...patterns: string[]) => globSync(patterns, { cwd: repoPath() });
  const documented = find('*.md', 'docs/**/*.md', 'examples/**/*.md').flatMap((page) => manifestsOf(page, dir));
  const examples = find('examples/**/*.yaml');
  const { stdout } = await runCli(['validate', '--json', ...documented, ...examples], { cwd: repoPath() });
  const { mistakes, checked } = JSON.parse(stdout) as { mistakes: object[]; checked: number };
  expect(mistakes).toEqual([]);
  expect(documented.length).toBeGreaterThan(5);
  expect(checked).toBeGreaterThan(examples.length);
});

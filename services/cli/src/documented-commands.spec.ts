import { globSync, readFileSync } from 'node:fs';
import { repoPath } from '@tideline/test/stack';
import { expect, it } from 'vitest';
import { createProgram } from './program.ts';

const SHELL_BLOCK = /^ *```(?:sh|console)\n([^]*?)^ *```/gm;
const CALL = /(?:^|[$|] )tideline ([^|#>&\n]*)/gm;
const program = createProgram({ version: '0', env: {} } as never);

/** The first word that is neither a command nor one of its flags. Values and arguments are not checked. */
function unknownWordOf([first = '', ...rest]: string[], parent = program): string | undefined {
  const command = parent.commands.find((one) => one.name() === first);
  if (!command) return first;
  if (command.commands.length > 0) return unknownWordOf(rest, command);
  const flags = command.options.flatMap(({ short, long }) => [short, long]);
  return rest.find((word) => /^--?[a-z]/i.test(word) && !flags.includes(word.split('=')[0]));
}

it('every call of tideline in the manual names a command, and only flags that it takes', () => {
  const calls = globSync(['README.md', 'docs/**/*.md'], { cwd: repoPath() })
    .flatMap((page) => [...readFileSync(repoPath(page), 'utf8').matchAll(SHELL_BLOCK)])
    .flatMap(([, block]) => [...block!.matchAll(CALL)].map(([, words]) => words!.trim()));
  expect(calls.length).toBeGreaterThan(30);
  expect(calls.filter((call) => unknownWordOf(call.split(/ +/)) !== undefined)).toEqual([]);
  expect(unknownWordOf(['-n', 'shop', 'status'])).toBe('-n');
});

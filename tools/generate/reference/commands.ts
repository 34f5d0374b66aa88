import { createProgram, type CliContext } from '@tideline/cli';
import type { Argument, Command, Option } from 'commander';
import { code, link, page, prose, table } from './markdown.ts';

const INTRODUCTION = `In a checkout, \`tideline\` is \`npm run -s tideline --\`. Every command takes \`--help\`, which has examples.
A flag beats its variable. The exit status is 0, 1 for a failure or invalid input, or 2 for a wrong call.`;

// Fewer flags than this are quicker to read in place than behind a link.
const FEWEST_SHARED = 3;

function leavesOf(parent: Command): Command[] {
  const visible = parent.createHelp().visibleCommands(parent);
  return parent.commands
    .filter((command) => visible.includes(command))
    .flatMap((command) => (command.commands.length > 0 ? leavesOf(command) : [command]));
}

function nameOf(command: Command): string {
  return command.parent?.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();
}

function sentence(text: string): string {
  return prose(text)
    .replace(/^[a-z](?=[a-z']*( |$))/, (first) => first.toUpperCase())
    .replace(/\.?$/, '.');
}

function defaultOf({ defaultValue, defaultValueDescription }: Option | Argument): string {
  if (defaultValueDescription) return prose(defaultValueDescription);
  return defaultValue === undefined ? '' : code(String(defaultValue));
}

function meaningOf({ description, argChoices }: Option | Argument): string {
  const choices = argChoices ? ` One of ${argChoices.map(code).join(', ')}.` : '';
  return sentence(description) + choices;
}

function rowsOf(command: Command): string[][] {
  const flags = command.options
    .filter((option) => !option.hidden)
    .map((option) => [
      code(option.flags),
      option.envVar ? code(option.envVar) : '',
      option.mandatory ? 'required' : defaultOf(option),
      meaningOf(option),
    ]);
  const operands = command.registeredArguments
    .filter(({ description }) => description)
    .map((operand) => [code(operand.name()), '', defaultOf(operand), meaningOf(operand)]);
  return [...operands, ...flags];
}

function listed(names: string[]): string {
  return new Intl.ListFormat('en-GB').format(names);
}

/** Flags that the same commands all have, by the heading under which they are listed once. */
function sharedFlags(commands: Command[]): Map<string, string[][]> {
  const uses = commands.flatMap((command) => rowsOf(command).map((row) => ({ row, name: nameOf(command) })));
  const flags = [...Map.groupBy(uses, ({ row }) => row.join()).values()].filter((users) => users.length > 1);
  const groups = Map.groupBy(flags, (users) => `Flags of ${listed(users.map(({ name }) => name))}`);
  return new Map(
    [...groups]
      .filter(([, members]) => members.length >= FEWEST_SHARED)
      .map(([heading, members]) => [heading, members.map(([first]) => first?.row ?? [])]),
  );
}

export function commandsReference(): Map<string, string> {
  // No command runs, so nothing else of the context is read.
  const commands = leavesOf(createProgram({ version: '0', env: {} } as CliContext));
  const shared = [...sharedFlags(commands)];
  const flagTable = (rows: string[][]): string => table(['Takes', 'Variable', 'Default', 'Meaning'], rows);

  const sections = commands.flatMap((command) => {
    const rows = new Map(rowsOf(command).map((row) => [row.join(), row]));
    const groups = shared.filter(([, members]) => members.every((row) => rows.has(row.join())));
    for (const row of groups.flatMap(([, members]) => members)) rows.delete(row.join());
    return [
      `## ${nameOf(command)}`,
      `${code(`tideline ${nameOf(command)} ${command.usage()}`)}: ${prose(command.description()).replace(/\.?$/, '.')}`,
      flagTable([...rows.values()]),
      groups.map(([heading]) => `- ${link(heading)}`).join('\n'),
    ];
  });
  const text = page('Commands', 'services/cli', [
    INTRODUCTION,
    commands.map((command) => link(nameOf(command))).join(' · '),
    ...sections,
    ...shared.flatMap(([heading, rows]) => [`## ${heading}`, flagTable(rows)]),
  ]);
  return new Map([['docs/reference/commands.md', text]]);
}

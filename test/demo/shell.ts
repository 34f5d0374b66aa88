import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cliEntry, tempDir, toolPath } from '../stack/index.ts';

const quoted = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`;

/** Writes a file that points a shell's kubectl and tideline at the demo, and returns the command that reads it. */
export async function writeShellSetup(kubeconfig: string, jaegerUrl: string): Promise<string> {
  const file = join(tempDir('shell'), 'env');
  const lines = [
    `export KUBECONFIG=${quoted(kubeconfig)}`,
    `export TIDELINE_JAEGER_URL=${quoted(jaegerUrl)}`,
    `export PATH=${quoted(dirname(await toolPath('kubectl')))}:"$PATH"`,
    `tideline() { ${quoted(process.execPath)} ${quoted(cliEntry())} "$@"; }`,
  ];
  writeFileSync(file, `${lines.join('\n')}\n`);
  return `source ${file}`;
}

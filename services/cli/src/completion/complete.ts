import { sleep } from '@tideline/timing';
import type { Command, Option } from 'commander';
import { labelOf, POLICY_KINDS } from '../client/policy-kinds.ts';
import type { CliContext } from '../context.ts';
import type { KubeFlags } from '../options/client-flags.ts';
import { writeLines } from '../terminal/plain-text.ts';

type Candidates = readonly string[] | 'files';

// A shell is frozen while it waits.
const PATIENCE_MS = 5000;

function kubeFlagsIn(words: string[], { env }: CliContext): KubeFlags {
  // Bash splits --flag=value into three words, and the other shells not at all.
  const split = words
    .flatMap((word) => (word.startsWith('--') ? word.split('=') : word))
    .filter((word) => word !== '=');
  const valueOf = (...names: string[]): string | undefined =>
    split.findLast((_, index) => names.includes(split[index - 1] ?? ''));
  return {
    namespace: valueOf('-n', '--namespace') ?? env.TIDELINE_NAMESPACE,
    context: valueOf('--context') ?? env.TIDELINE_CONTEXT,
    kubeconfig: valueOf('--kubeconfig') ?? env.TIDELINE_KUBECONFIG,
  };
}

async function namesInCluster(what: string, words: string[], context: CliContext): Promise<string[]> {
  const { openCluster } = await import('../client/cluster.ts');
  const { NAMESPACES } = await import('@tideline/kube');
  const { kube, namespace } = await openCluster(kubeFlagsIn(words.slice(0, -1), context), context);
  if (what === 'namespace') return (await kube.list(NAMESPACES, {})).map(({ metadata }) => metadata.name);
  const { findPolicies } = await import('../client/stored-policies.ts');
  const kinds = POLICY_KINDS.filter(({ kind }) => what === 'policy' || kind.toLowerCase() === what);
  return (await findPolicies(kube, { namespace, kinds })).map(({ kind: { kind }, policy: { metadata } }) =>
    words.at(-1)?.includes('/') ? labelOf({ kind, name: metadata.name }) : metadata.name,
  );
}

async function valuesOf(option: Option, words: string[], context: CliContext): Promise<Candidates> {
  if (option.name() === 'namespace') return namesInCluster('namespace', words, context);
  return option.argChoices ?? (/<(file|folder)/.test(option.flags) ? 'files' : []);
}

async function argumentsOf(command: Command, words: string[], context: CliContext): Promise<Candidates> {
  const [argument] = command.registeredArguments;
  const name = argument?.name() ?? '';
  if (name === 'kind') return POLICY_KINDS.map(({ plural }) => plural);
  if (['policy', 'autoscaler', 'sleepschedule'].includes(name)) return namesInCluster(name, words, context);
  return argument?.argChoices ?? (name === 'file' ? 'files' : []);
}

/** The command that these words name, such as `keda check`. */
function commandOf(parent: Command, [word, ...rest]: string[]): Command {
  const child = parent.commands.find((one) => one.name() === word);
  return child ? commandOf(child, rest) : parent;
}

async function candidatesFor(program: Command, words: string[], context: CliContext): Promise<Candidates> {
  const help = program.createHelp();
  const command = commandOf(program, words.slice(0, -1));
  const options = help.visibleOptions(command);
  const taking = options.find(({ required, long, short }) => required && [long, short].includes(words.at(-2) ?? ''));
  if (taking) return valuesOf(taking, words, context);
  if (words.at(-1)?.startsWith('-')) return options.flatMap(({ long }) => long ?? []);
  const children = help.visibleCommands(command);
  return children.length > 0 ? children.map((one) => one.name()) : argumentsOf(command, words, context);
}

/** Completes the last of the words. A cluster that is slow or refuses gives nothing. */
export async function complete(program: Command, words: string[], context: CliContext): Promise<void> {
  const candidates = await Promise.race([
    candidatesFor(program, words, context).catch(() => []),
    sleep(context.clock, PATIENCE_MS).then(() => []),
  ]);
  const matches = (name: string): boolean => name.startsWith(words.at(-1) ?? '');
  writeLines(context.stdout, candidates === 'files' ? [':0'] : [...new Set(candidates.filter(matches)), ':4']);
}

import { Argument, type Command } from 'commander';
import { SCRIPTS } from '../completion/scripts.ts';
import type { CliContext } from '../context.ts';
import { describeUsage } from '../options/client-flags.ts';

export function registerCompletion(program: Command, context: CliContext): void {
  const completion = program
    .command('completion')
    .description('print a completion script')
    .addArgument(new Argument('<shell>', 'what it is for').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => {
      context.stdout.write(SCRIPTS[shell]);
    });
  describeUsage(
    completion,
    context,
    [],
    [
      'source <(tideline completion bash)',
      'tideline completion fish > ~/.config/fish/completions/tideline.fish',
      'tideline completion kubectl | install /dev/stdin ~/.local/bin/kubectl_complete-tideline',
    ],
  );

  program
    .command('__complete', { hidden: true })
    .argument('[words...]')
    .action(async (words: string[]) => {
      await (await import('../completion/complete.ts')).complete(program, words, context);
    });
}

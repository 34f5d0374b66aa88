import type { Command } from 'commander';
import type { CliContext } from '../context.ts';
import { clientFlags, describeUsage, jsonFlag } from '../options/client-flags.ts';
import { flag } from '../options/flags.ts';
import type { ValidateFlags } from '../validate/validate.ts';

export function registerValidate(program: Command, context: CliContext): void {
  const command = program
    .command('validate')
    .description('check manifests as the API server and the decider would, without a cluster')
    .argument('<file...>', 'YAML or JSON; - is standard input')
    .action(async (files: string[], flags: ValidateFlags) => {
      await (await import('../validate/validate.ts')).validate(files, flags, context);
    });
  describeUsage(
    command,
    context,
    [
      flag('--connect', 'also read each source once, through an observer or else from here'),
      jsonFlag(),
      ...clientFlags(),
    ],
    [
      'tideline validate mailer.yaml',
      'kubectl kustomize . | tideline validate -',
      'tideline validate --connect -n shop mailer.yaml',
    ],
  );
}

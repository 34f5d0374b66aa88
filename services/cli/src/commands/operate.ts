import type { Command } from 'commander';
import type { CliContext } from '../context.ts';
import type { Pause } from '../operate/pause-patch.ts';
import type { ReserveFlags } from '../operate/reserve.ts';
import { countOf, describeUsage, kubeFlags, type KubeFlags } from '../options/client-flags.ts';
import { flag } from '../options/flags.ts';

export function registerOperations(program: Command, context: CliContext): void {
  const command = (name: string, description: string): Command =>
    program.command(name).description(description).helpGroup('Operate:');

  describeUsage(
    command('pause', 'freeze or pin the count of policies')
      .argument('<policy...>', 'NAME or KIND/NAME')
      .action(async (names: string[], { replicas, only, ...flags }: KubeFlags & Pause) => {
        await (await import('../operate/pause.ts')).setPause(names, { replicas, only }, flags, context);
      }),
    context,
    [
      flag('--replicas <count>', 'pin the count, whatever the bounds').argParser(countOf(0)),
      flag('--only <direction>', 'pause this direction alone').choices(['ScaleUp', 'ScaleDown']).conflicts('replicas'),
      ...kubeFlags(),
    ],
    ['tideline pause mailer', 'tideline pause mailer --replicas 0', 'tideline pause mailer --only ScaleDown'],
  );

  describeUsage(
    command('resume', 'end a pause')
      .argument('<policy...>', 'NAME or KIND/NAME')
      .action(async (names: string[], flags: KubeFlags) => {
        await (await import('../operate/pause.ts')).setPause(names, undefined, flags, context);
      }),
    context,
    kubeFlags(),
    ['tideline resume mailer jobscaler/video'],
  );

  describeUsage(
    command('reserve', 'add replicas to what an Autoscaler asks for, for a time')
      .argument('<autoscaler>', 'its name')
      .action(async (name: string, flags: ReserveFlags) => {
        await (await import('../operate/reserve.ts')).reserve(name, flags, context);
      }),
    context,
    [
      flag('--replicas <count>', 'how many to add').argParser(countOf(1)),
      flag('--for <duration>', 'how long, such as 30m or 2h').conflicts('until'),
      flag('--until <time>', 'when it ends, such as 2027-01-01T10:00:00Z'),
      flag('--id <id>', 'the same id replaces a reservation; different ones add up').default('manual'),
      flag('--release', 'end the reservation now'),
      ...kubeFlags(),
    ],
    [
      'tideline reserve mailer --replicas 20 --for 2h --id newsletter',
      'tideline reserve mailer --release --id newsletter',
    ],
  );
}

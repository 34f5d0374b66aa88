import type { Command } from 'commander';
import type { CliContext } from '../context.ts';
import type { HistoryFlags } from '../history/history.ts';
import type { SavingsFlags } from '../history/savings.ts';
import { clientFlags, countOf, describeUsage, jsonFlag } from '../options/client-flags.ts';
import { flag, listFlag } from '../options/flags.ts';
import { periodFlags } from '../options/time-flags.ts';
import { measuresFlag, speedFlag } from '../simulate/flags.ts';

export function registerHistory(program: Command, context: CliContext): void {
  const history = program
    .command('history')
    .description("show a policy's past decisions and values; needs the recorder")
    .argument('<policy>', 'NAME or KIND/NAME')
    .helpGroup('Operate:')
    .action(async (name: string, flags: HistoryFlags) => {
      await (await import('../history/history.ts')).showHistory(name, flags, context);
    });
  const tracing = [
    // Its variable would be that of simulate's --trace, which names a file.
    flag('--trace', 'print rows of timestamp,arrivals for simulate').env('TIDELINE_HISTORY_TRACE').conflicts('json'),
    flag('--signal <name>', 'the signal to take them from (default: the first that counts arrivals)').env(
      'TIDELINE_HISTORY_SIGNAL',
    ),
    measuresFlag(),
    speedFlag(),
  ];
  describeUsage(
    history,
    context,
    [
      ...periodFlags('1h'),
      flag('--limit <count>', 'the most decisions to show, newest first').default(200).argParser(countOf(1)),
      jsonFlag(),
      ...tracing.map((option) => option.helpGroup('Exporting a trace:')),
      ...clientFlags(),
    ],
    ['tideline history mailer --since 02:30 --until 03:30', 'tideline history mailer --since 7d --trace > week.csv'],
  );

  const savings = program
    .command('savings')
    .description('show what autoscaling saved, by policy and namespace; needs the recorder')
    .argument('[policy]', 'only this NAME or KIND/NAME')
    .helpGroup('Operate:')
    .action(async (name: string | undefined, flags: SavingsFlags) => {
      await (await import('../history/savings.ts')).showSavings(name, flags, context);
    });
  describeUsage(
    savings,
    context,
    [
      ...periodFlags('30d'),
      flag('-A, --all-namespaces', 'in every namespace'),
      flag('--baseline <count>', "what would have run otherwise: the period's peak, or the policy's maximum")
        .choices(['peak', 'max'])
        .default('peak'),
      listFlag('--price <what=amount>', 'of an hour of one replica, node, cpu, GiB of memory or gpu'),
      jsonFlag(),
      ...clientFlags(),
    ],
    ['tideline savings -A --since 60d --until 30d', 'tideline savings --price cpu=0.04,memory=0.005'],
  );
}

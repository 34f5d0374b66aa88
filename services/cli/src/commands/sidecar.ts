import { InvalidArgumentError, type Command, type Option } from 'commander';
import type { CliContext } from '../context.ts';
import { flag, portFlag } from '../options/flags.ts';
import { processFlags, type ProcessFlags } from '../options/service-flags.ts';
import { missedSigterm } from '../serve/missed-sigterm.ts';

interface SidecarFlags extends ProcessFlags {
  sidecarConfig: string;
  replica: number;
  tokenFile: string;
  host?: string;
  port: number;
}

function tokenFileFlag(): Option {
  return flag('--token-file <file>', "the pod's bearer token").default('/var/run/tideline/token');
}

function replicaFlag(): Option {
  return flag('--replica <index>', "this pod's index in its Worker")
    .default(0)
    .argParser((text) => {
      if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Write a whole number, from 0.');
      return Number(text);
    });
}

async function runSidecar(context: CliContext, flags: SidecarFlags): Promise<void> {
  // A pod may be scaled down as it starts. It must then take no message, since nothing would drain it.
  if (missedSigterm()) return;
  const stopping = context.stopSignal();
  const [{ serve }, { readSettings, readToken, startSidecar }] = await Promise.all([
    import('../serve/serve.ts'),
    import('@tideline/sidecar'),
  ]);
  const { replica, host, port } = flags;
  const settings = readSettings(flags.sidecarConfig, context.env);
  const token = await readToken(flags.tokenFile);
  await serve({ ...context, stopSignal: () => stopping }, flags, async (runtime) => {
    if (stopping.aborted) return;
    await runtime.start('sidecar', async (telemetry) => {
      const sidecar = await startSidecar({ settings, replica, token, host, port, clock: context.clock, telemetry });
      return { address: `${host ?? '*'}:${String(sidecar.port)}`, ready: () => true, stop: () => sidecar.stop() };
    });
  });
}

export function registerSidecar(program: Command, context: CliContext): void {
  const sidecar = program.command('sidecar').description("run the parts of a Worker's pod; the actuator sets them up");
  sidecar
    .command('init')
    .description("write the pod's bearer token")
    .addOption(tokenFileFlag())
    .action(async ({ tokenFile }: Pick<SidecarFlags, 'tokenFile'>) => {
      await (await import('@tideline/sidecar/token')).writeToken(tokenFile);
    });

  const run = sidecar
    .command('run')
    .description('carry messages from the sources through the main container to the sinks; SIGTERM drains')
    .action((flags: SidecarFlags) => runSidecar(context, flags));
  const options = [
    flag('--sidecar-config <json>', 'the sources, sinks and limits').makeOptionMandatory(),
    replicaFlag(),
    tokenFileFlag(),
    flag('--host <host>', 'where to listen; defaults to every interface of the pod'),
    portFlag('--port', 'the port for probes, counts, HTTP sources and output', 3569),
    ...processFlags(3570),
  ];
  for (const option of options) run.addOption(option);
}

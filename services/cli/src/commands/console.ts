import type { Command, Option } from 'commander';
import { UsageError, type CliContext } from '../context.ts';
import { flag, jaegerUrlFlag, listFlag, portFlag, toggle } from '../options/flags.ts';
import { processFlags, type ListenFlags, type ProcessFlags } from '../options/service-flags.ts';

interface ConsoleFlags extends ListenFlags, ProcessFlags {
  port: number;
  observer: string;
  observerCa?: string;
  allowHost: string[];
  jaegerUrl?: string;
}

function consoleFlags(): Option[] {
  return [
    flag(
      '--observer <address>',
      'host:port, or tls://host:port, in which case viewers need a Kubernetes token',
    ).default('127.0.0.1:7401'),
    flag('--observer-ca <file>', "the CA of a tls:// observer; defaults to the system's"),
    jaegerUrlFlag(),
    flag('--host <host>', 'where to serve the page').default('127.0.0.1'),
    portFlag('--port', "the page's port", 7400),
    flag('--tls-dir <folder>', 'serve HTTPS with the tls.crt and tls.key in this folder; reloaded when they change'),
    toggle('--allow-insecure', 'listen beyond loopback without TLS, as behind a proxy that ends it'),
    listFlag('--allow-host <name>', 'a name that viewers reach it by, besides localhost and IP addresses'),
    ...processFlags(9404),
  ];
}

async function runConsole(context: CliContext, flags: ConsoleFlags): Promise<void> {
  const odd = flags.allowHost.find((name) => !/^[\w.-]+$/.test(name));
  if (odd) throw new UsageError(`--allow-host: write only a host name, such as tideline.example.com, not "${odd}"`);
  const address = flags.observer.replace(/^tls:\/\//, '');
  const secure = address !== flags.observer;
  if (flags.observerCa && !secure) throw new UsageError(`--observer-ca needs TLS: write --observer tls://${address}`);
  const [{ serve }, { listenerOf, peerEndpoint }, { startConsole }] = await Promise.all([
    import('../serve/serve.ts'),
    import('../options/endpoints.ts'),
    import('@tideline/console'),
  ]);
  const options = {
    listen: listenerOf(flags, flags.port),
    observer: {
      ...peerEndpoint('observer', address, flags),
      // Never a certificate: the observer must see the viewer's token and nothing else.
      tls: secure ? { caFile: flags.observerCa } : undefined,
    },
    allowedHosts: flags.allowHost,
    jaegerUrl: flags.jaegerUrl,
    clock: context.clock,
  };
  await serve(context, flags, (runtime) =>
    runtime.start('console', (telemetry) => startConsole({ ...options, telemetry })),
  );
}

export function registerConsole(program: Command, context: CliContext): void {
  const command = program
    .command('console')
    .description('serve a read-only web page of every policy and its decisions')
    .helpGroup('Run:')
    .addHelpText(
      'after',
      '\nExample:\n  tideline console --observer 127.0.0.1:7401 --jaeger-url http://localhost:16686',
    );
  for (const option of consoleFlags()) command.addOption(option);
  command.action(() => runConsole(context, command.opts<ConsoleFlags>()));
}

import { once } from 'node:events';
import type { RunningService } from '@tideline/rpc';
import { errorMessage, serveOperations, startTelemetry, type Telemetry } from '@tideline/telemetry';
import type { CliContext } from '../context.ts';
import type { ProcessFlags } from '../options/service-flags.ts';
import { missedSigterm } from './missed-sigterm.ts';
import { keepHeapSmall } from './v8-flags.ts';

/** What a launcher starts its services with. */
export interface Runtime {
  context: CliContext;
  telemetryOf(service: string): Telemetry;
  /** Starts a service, which is stopped before everything that was started earlier. */
  start(service: string, start: (telemetry: Telemetry) => Promise<RunningService>): Promise<RunningService>;
  /** Runs at shutdown, in the same order. */
  defer(stop: () => Promise<void>): void;
}

/** Runs services until the process is told to stop, then stops them gracefully. */
export async function serve(
  context: CliContext,
  flags: ProcessFlags,
  launch: (runtime: Runtime) => Promise<unknown>,
): Promise<void> {
  if (missedSigterm()) return;
  keepHeapSmall();
  const stopping = context.stopSignal();
  const providers = await startTelemetry({ env: context.env, version: context.version, logLevel: flags.logLevel });
  const telemetries = new Map<string, Telemetry>();
  const services: RunningService[] = [];
  const stops = [(): Promise<void> => providers.shutdown()];

  const runtime: Runtime = {
    context,
    telemetryOf(name) {
      const telemetry = telemetries.get(name) ?? providers.forService(name);
      telemetries.set(name, telemetry);
      return telemetry;
    },
    async start(name, start) {
      const telemetry = runtime.telemetryOf(name);
      const service = await start(telemetry);
      telemetry.log.info({ address: service.address, version: context.version }, 'listening');
      services.push(service);
      stops.push(() => service.stop());
      return service;
    },
    defer: (stop) => stops.push(stop),
  };

  try {
    await launch(runtime);
    const operations = await serveOperations({
      host: flags.metricsHost,
      port: flags.metricsPort,
      metricsText: () => providers.metricsText(),
      ready: () => !stopping.aborted && services.every((service) => service.ready()),
    });
    stops.unshift(() => operations.close());
    if (!stopping.aborted) await once(stopping, 'abort');
  } finally {
    for (const stop of stops.reverse()) {
      await stop().catch((error: unknown) => context.stderr.write(`while stopping: ${errorMessage(error)}\n`));
    }
  }
}

import type { Endpoint, Listener } from '@tideline/rpc';
import type { Telemetry } from '@tideline/telemetry';
import type { Clock } from '@tideline/timing';

export interface ConsoleOptions {
  /** With `tls` the page is served over HTTPS. Its `caFile` is not used. */
  listen: Listener;
  /** With `tls`, viewers need a Kubernetes token. Without it, none is asked for or passed on. */
  observer: Endpoint;
  /** The names that viewers may reach the console by, besides localhost and IP addresses. */
  allowedHosts: readonly string[];
  /** Where the viewer's browser finds Jaeger. */
  jaegerUrl: string | undefined;
  clock: Clock;
  telemetry: Telemetry;
}

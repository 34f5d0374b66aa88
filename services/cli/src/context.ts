import type { Clock } from '@tideline/timing';

/** Everything that a command takes from its process. */
export interface CliContext {
  version: string;
  env: NodeJS.ProcessEnv;
  clock: Clock;
  stdin: NodeJS.ReadableStream;
  stdout: NodeJS.WriteStream;
  stderr: NodeJS.WriteStream;
  /** Starts listening for SIGINT and SIGTERM, which then abort the signal instead of ending the process. */
  stopSignal(): AbortSignal;
}

/** Ends a command with exit status 2. Any other error ends it with 1; either way only the message is printed. */
export class UsageError extends Error {}

/** Ends a command with exit status 1, when it has already said why. */
export class SilentFailure extends Error {}

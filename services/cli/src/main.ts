#!/usr/bin/env node
import { systemClock } from '@tideline/timing';
import { CommanderError } from 'commander';
import { SilentFailure, UsageError, type CliContext } from './context.ts';
import { createProgram } from './program.ts';
import { writeLines } from './terminal/plain-text.ts';
import { VERSION } from './version.ts';

function stopSignal(): AbortSignal {
  const stop = new AbortController();
  // Each is caught once, so a second Ctrl-C ends a shutdown that hangs.
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => {
      stop.abort();
    });
  return stop.signal;
}

function exitStatusOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (!(error instanceof SilentFailure))
    writeLines(process.stderr, `error: ${error instanceof Error ? error.message : String(error)}`.split('\n'));
  return error instanceof UsageError ? 2 : 1;
}

const context: CliContext = {
  version: VERSION,
  env: process.env,
  clock: systemClock,
  get stdin() {
    return process.stdin;
  },
  stdout: process.stdout,
  stderr: process.stderr,
  stopSignal,
};

// A reader such as `head` may close the pipe early, which is not a failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

const status = await createProgram(context)
  .parseAsync()
  .then(() => 0, exitStatusOf);
// A client library's idle socket must not keep a finished command alive, but its output must not be cut off.
process.stderr.write('', () => process.stdout.write('', () => process.exit(status || process.exitCode)));

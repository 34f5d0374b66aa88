import { errorMessage } from './error-message.ts';
import type { Logger } from './telemetry.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export interface LogSink {
  write(line: string): void;
}

/** The lines of one turn of the event loop go out in one write, which for each line would take a twentieth of a burst. */
function batchedStderr(): LogSink {
  const { stderr } = process;
  const flush = (): void => {
    process.off('exit', flush);
    stderr.uncork();
  };
  return {
    write(line) {
      if (!stderr.writableCorked) {
        stderr.cork();
        setImmediate(flush);
        process.on('exit', flush);
      }
      stderr.write(line);
    },
  };
}

export async function createLogger(level: string, sink = batchedStderr()): Promise<Logger> {
  if (!(LOG_LEVELS as readonly string[]).includes(level)) {
    throw new Error(`the log level "${level}" is unknown: use one of ${LOG_LEVELS.join(', ')}`);
  }
  const { pino } = await import('pino');
  const logger: Logger = pino(
    {
      level,
      base: null,
      messageKey: 'message',
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // An error's other properties can hold the request that failed, credentials included.
      serializers: { error: errorMessage, err: errorMessage },
    },
    sink,
  );
  return logger;
}

import { errorMessage } from './error-message.ts';
import type { Logger } from './telemetry.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export interface LogSink {
  write(line: string): void;
}

export async function createLogger(level: string, sink: LogSink = process.stderr): Promise<Logger> {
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
